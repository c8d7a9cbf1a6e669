apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "common.name" . }}
  labels: {{- toYaml .Values.labels | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if gt .Values.replicas 1.0 }}
  strategy: {type: RollingUpdate}
  {{- end }}
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
      annotations:
        checksum: {{ tpl .Values.greeting . | sha256sum | quote }}
    spec:
      containers:
        - name: shop
          image: shop:{{ .Chart.AppVersion }}
