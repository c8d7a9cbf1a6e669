{{- $class := lookup "networking.k8s.io/v1" "IngressClass" "" .Release.Name }}
{{- if or (not $class) (eq .Release.Name (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $class)) }}
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: {{ .Release.Name }}}
spec: {controller: example.com/shop}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: owners}
data:
  {{- range (lookup "v1" "Secret" .Release.Namespace "").items }}
  {{- if has .metadata.name (list "password" "first-token") }}
  {{ .metadata.name }}: "{{ dig "metadata" "labels" "app.kubernetes.io/managed-by" "" . }} {{ dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" . }}"
  {{- end }}
  {{- end }}
