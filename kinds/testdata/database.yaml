apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: database, namespace: platform}
spec:
  description: A PostgreSQL database
  api:
    group: platform.example.com
    kind: Database
    columns: [{name: Size, parameter: size}, {name: Host, output: host}]
  parameters:
    - {name: size, type: string, value: small, enum: [small, large], formerNames: [tier]}
    - {name: database, type: string, required: true, immutable: true}
    - {name: password, type: string, generate: {}, reference: Required}
  outputs:
    - name: service
      from: {apiVersion: v1, kind: Service, name: "{.instance.name}"}
      fields:
        - {name: host, jsonPath: "{.spec.clusterIP}", description: Where to connect}
        - {name: port, jsonPath: "{.spec.ports[0].port}", type: integer}
