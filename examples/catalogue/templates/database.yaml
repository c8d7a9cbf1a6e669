# A chart, offered as the kind Database, with a patch and one more object.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: database
  namespace: catalogue
spec:
  description: A PostgreSQL server that only its own namespace can reach.
  api:
    group: catalogue.example.com
    kind: Database
    columns: [{name: URL, output: url}]
  targetNamespaces:
    explicit: {allow: {literal: ["*"]}}
  parameters:
    - {name: storage, type: string, value: 10Gi, pattern: "[1-9][0-9]{0,2}Gi", immutable: true, description: The size of its disk.}
    - name: timezone
      type: string
      valueFrom: {configMapKeyRef: {name: cluster, key: timezone}}
      description: The zone in which the server shows times.
  helm:
    chart:
      # `make dev` serves ../charts here. On another cluster, name your own repository.
      repository: {url: "http://127.0.0.1:8879", name: postgres, version: 1.0.0}
    valuesTemplate: |
      timezone: {{ .parameters.timezone }}
      persistence:
        size: {{ .parameters.storage }}
    patches:
      - target: {kind: StatefulSet}
        patch: |
          - {op: add, path: /spec/template/spec/automountServiceAccountToken, value: false}
  gotemplate: |
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata:
      name: {{ .instance.name }}-postgres
    spec:
      podSelector:
        matchLabels: {example.com/postgres: {{ quote .instance.name }}}
      ingress:
        - from: [{podSelector: {}}]
          ports: [{port: 5432}]
  outputs:
    - name: service
      from: {apiVersion: v1, kind: Service, name: "{.instance.name}-postgres"}
      fields:
        - name: url
          template: "postgres://postgres@{.metadata.name}.{.metadata.namespace}:{.spec.ports[0].port}"
          description: The connection string, without the password.
        - {name: secretName, jsonPath: "{.metadata.name}", description: The Secret with the password.}
