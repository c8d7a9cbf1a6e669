apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: indented}
spec:
  parameters:
    - {name: hosts, type: array, required: true}
    - {name: owner, type: string, required: true}
  gotemplate: |
    {{- range .parameters.hosts }}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
       name: {{ . }}
      labels:
        owner: {{ $.parameters.owner }}
    {{- end }}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: app}
spec:
  parameters:
    - {name: image, type: string, required: true}
    - {name: password, type: string, generate: {}}
  gotemplate: |
    {{- define "probe" }}
    httpGet:
      port: 80
      paht: /ready
    {{- end }}
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: {{ .instance.name }}
    spec:
      selector:
        matchLabels: {app: web}
      template:
        metadata:
          labels: {app: web}
        spec:
          containers:
            - name: main
              image: {{ .parameters.image }}
              readinessProbe:
                {{- include "probe" . | nindent 12 }}
              env:
                - {name: URL, value: "db://app:{{ .parameters.password }}@db"}
                - name: WORKERS
                  value: 4
    ---
    apiVersion: v1
    kind: Secret
    metadata:
      name: {{ .instance.name }}
    stringData:
      user: app
      port: 5432
    type: Opaque
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: quoted}
spec:
  gotemplate: "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\nspec:\n\
    \  ports:\n    - name: http\n"
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: shop}
spec:
  templateRef: {name: app}
  parameters:
    - {name: image, value: "shop:1.10"}
