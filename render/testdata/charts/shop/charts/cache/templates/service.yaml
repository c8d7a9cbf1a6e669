apiVersion: v1
kind: Service
metadata:
  name: {{ include "common.name" . }}
  labels: {region: {{ .Values.global.region }}}
spec:
  ports: [{port: {{ .Values.service.port }}}]
