{{- $definition := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "gears.example.com" }}
apiVersion: example.com/v1
kind: Gear
metadata:
  name: gear
  annotations:
    "example.com/{{ .Values.note }}": "true"
    example.com/owner-of-the-crd: {{ dig "metadata" "annotations" "meta.helm.sh/release-name" "nobody" $definition }}
{{- range ternary (list "first" "second") (list "only") .Release.IsUpgrade }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: twice}
data: {copy: "{{ . }} of {{ $.Values.note }}"}
{{- end }}
