{{- /* Five objects of 100 KB. No two are alike, so sharing equal strings saves nothing. */}}
{{- range until 5 }}
{{- $name := printf "%s-%d" $.Release.Name . }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
data:
  owner: {{ $.Release.Name }}
  blob: {{ sha256sum $name | repeat 1563 | quote }}
{{- end }}
