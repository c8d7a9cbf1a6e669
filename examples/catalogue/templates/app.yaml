# A web application that uses a Database.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: app
  namespace: catalogue
spec:
  description: A web application with a database.
  api:
    group: catalogue.example.com
    kind: App
    columns: [{name: Address, output: address}]
  targetNamespaces:
    explicit: {allow: {literal: ["*"]}}
  parameters:
    - {name: image, type: string, required: true, description: The image to run.}
    - {name: replicas, type: integer, value: 2, minimum: 1, maximum: 10}
    - {name: database, type: string, required: true, reference: Optional, description: A connection string.}
    - {name: databaseSecret, type: string, required: true, reference: Optional, description: The Secret with the database's password.}
    - name: domain
      type: string
      valueFrom: {configMapKeyRef: {name: cluster, key: domain}}
      disableOverride: true
  gotemplate: |
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: {{ .instance.name }}-app
    spec:
      replicas: {{ .parameters.replicas }}
      selector:
        matchLabels: {example.com/app: {{ quote .instance.name }}}
      template:
        metadata:
          labels: {example.com/app: {{ quote .instance.name }}}
        spec:
          containers:
            - name: app
              image: {{ .parameters.image }}
              env:
                - name: PUBLIC_HOST
                  value: {{ .instance.name }}.{{ .instance.namespace }}.{{ .parameters.domain }}
                - name: DATABASE_URL
                  value: {{ .parameters.database }}
                - name: PGPASSWORD
                  valueFrom:
                    secretKeyRef:
                      name: {{ .parameters.databaseSecret }}
                      key: password
  outputs:
    - name: deployment
      from: {apiVersion: apps/v1, kind: Deployment, name: "{.instance.name}-app"}
      fields:
        - name: address
          template: 'https://{.spec.template.spec.containers[0].env[?(@.name=="PUBLIC_HOST")].value}/'
          description: Where its users find it.
