apiVersion: v1
kind: ConfigMap
metadata: {name: release}
data:
  note: {{ quote .Values.note }}
  release: "{{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ .Release.Service }}"
  {{- if eq .Values.note "two" }}
  dropped: "at the next upgrade"
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata:
      labels: {app: shop}
      annotations: {"example.com/{{ .Values.note }}": "true"}
    spec:
      containers: [{name: shop, image: "shop:1"}]
---
# It never gets an address, and the hooks must run all the same.
apiVersion: v1
kind: Service
metadata: {name: shop}
spec: {type: LoadBalancer, selector: {app: shop}, ports: [{port: 80}]}
---
{{- $stored := lookup "v1" "Secret" .Release.Namespace "password" }}
{{- if and .Release.IsUpgrade (not $stored) }}{{ fail "an upgrade needs the password" }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: password}
data: {password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) $stored | quote }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}
{{- if has .Values.note (list "two" "trial") }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: only-in-{{ .Values.note }}}
{{- end }}
