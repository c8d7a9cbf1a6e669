apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-postgres
spec:
  selector: {example.com/postgres: {{ quote .Release.Name }}}
  ports: [{port: 5432}]
