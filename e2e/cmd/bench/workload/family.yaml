# A parent of many child instances. Each child mirrors one Widget.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: child
spec:
  sync: {mode: revert}
  gotemplate: |
    apiVersion: GROUP/v1
    kind: Widget
    metadata:
      name: {{ .instance.name }}
    spec:
      owner: {{ .instance.name }}
  outputs:
    - name: widget
      from: {apiVersion: GROUP/v1, kind: Widget, name: "{.instance.name}"}
      keyTemplate: widget
      fields:
        - {name: value, jsonPath: "{.status.value}"}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: parent
spec:
  sync: {mode: revert}
  parameters:
    - {name: children, type: number, value: "1"}
  gotemplate: |
    {{- range until (int .parameters.children) }}
    ---
    apiVersion: templates.v2.stakater.com/v2alpha1
    kind: TemplateInstance
    metadata:
      name: {{ printf "app-%05d" . }}
    spec:
      templateRef: {name: child}
    {{- end }}
  outputs:
    - name: children
      fromAll: {apiVersion: templates.v2.stakater.com/v2alpha1, kind: TemplateInstance}
      fields:
        - {name: value, jsonPath: "{.status.outputs.value.widget}", default: pending}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: parent
spec:
  templateRef: {name: parent}
  parameters:
    - {name: children, value: "CHILDREN"}
