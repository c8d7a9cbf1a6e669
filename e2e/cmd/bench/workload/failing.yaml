# The API server refuses the last object's key, so each failure costs a render and dry runs.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: failing
spec:
  sync: {mode: revert}
  gotemplate: |
    {{- range until 5 }}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ $.instance.name }}-{{ . }}
    data:
      {{ if eq . 4 }}not a key{{ else }}owner{{ end }}: {{ $.instance.name }}
    {{- end }}
