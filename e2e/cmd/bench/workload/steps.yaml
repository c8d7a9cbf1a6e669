# The ConfigMap waits until the benchmark writes the Widget's status.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: app
spec:
  sync: {mode: revert}
  health:
    checks:
      - {apiVersion: GROUP/v1, kind: Widget, healthy: "self.status.value != 'initial'"}
  gotemplate: |
    apiVersion: GROUP/v1
    kind: Widget
    metadata:
      name: {{ .instance.name }}
    spec:
      owner: {{ .instance.name }}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .instance.name }}
      annotations:
        templates.v2.stakater.com/step: "1"
    data:
      owner: {{ .instance.name }}
