apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: faulty}
spec:
  colour: blue
  parameters:
    - {name: replicas, type: number, value: two}
  sync:
    ignoreFields: ["spec..replicas"]
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ nosuchfunction }}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: frozen}
spec:
  sync:
    mode: off
  gotemplate: "# nothing"
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: dry}
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .parameters.name }}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: app}
spec:
  parameters:
    - {name: name, required: true}
    - {name: replicas, type: number, value: "2"}
    - {name: registry, value: internal, disableOverride: true}
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ required "a name is needed" .parameters.name }}
