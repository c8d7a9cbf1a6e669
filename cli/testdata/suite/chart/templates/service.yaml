apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  annotations: {checksum: {{ include "store/templates/ports.tpl" . | sha1sum | trunc 8 | quote }}}
spec:
  ports: [{port: 80}]
