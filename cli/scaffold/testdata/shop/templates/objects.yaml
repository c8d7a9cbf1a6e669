apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | quote }}
  printed: {{ print .Values | quote }}
  token: {{ .Values.apiToken | default "" | quote }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-shop
spec:
  ports: [{port: 80}]
