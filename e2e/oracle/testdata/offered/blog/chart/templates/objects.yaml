apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  user: {{ .Values.admin.user | quote }}
  password: {{ .Values.admin.password | default (randAlphaNum 16) | quote }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-blog
spec:
  selector: {blog: {{ .Release.Name }}}
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {blog: {{ .Release.Name }}}
  template:
    metadata:
      labels: {blog: {{ .Release.Name }}}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      containers:
        - name: blog
          image: blog:{{ .Values.image.tag }}
          args: [{{ required "the site needs a name" .Values.site | quote }}]
