apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: app
spec:
  sync: {mode: revert}
  gotemplate: |
    apiVersion: GROUP/v1
    kind: Widget
    metadata:
      name: {{ .instance.name }}
    spec:
      owner: {{ .instance.name }}
    {{- range until 4 }}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ $.instance.name }}-{{ . }}
    data:
      owner: {{ $.instance.name }}
      revision: "REVISION"
    {{- end }}
  outputs:
    - name: widget
      from: {apiVersion: GROUP/v1, kind: Widget, name: "{.instance.name}"}
      fields:
        - {name: value, jsonPath: "{.status.value}"}
