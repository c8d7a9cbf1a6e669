apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: database, namespace: platform}
spec:
  description: A PostgreSQL database
  api: {group: platform.example.com, kind: Database, shortNames: [db]}
  targetNamespaces: {explicit: {allow: {literal: ["*"]}}}
  parameters:
    - {name: database, type: string, required: true}
    - {name: size, type: string, value: small, enum: [small, large]}
    - {name: replicas, type: integer, value: 1, minimum: 1}
    - {name: owner, type: string, value: nobody, reference: Optional}
  outputs:
    - name: service
      from: {apiVersion: v1, kind: Service, name: "{.instance.name}"}
      fields:
        - {name: host, jsonPath: "{.spec.clusterIP}"}
        - {name: port, jsonPath: "{.spec.ports[0].port}", type: integer}
  gotemplate: |
    apiVersion: v1
    kind: Service
    metadata:
      name: {{ .instance.name }}
      annotations:
        database: {{ .parameters.database | quote }}
        size: {{ .parameters.size }} x {{ .parameters.replicas }}
        owner: {{ .parameters.owner | quote }}
    spec:
      ports: [{port: 5432}]
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: shop, namespace: platform}
spec:
  api: {group: platform.example.com, kind: Shop}
  targetNamespaces: {explicit: {allow: {literal: ["*"]}}}
  gotemplate: |
    apiVersion: platform.example.com/v1
    kind: Database
    metadata:
      name: {{ .instance.name }}-db
    spec: {database: products, replicas: 2}
