# PostgreSQL, offered as the kind Database. Once the Template is Ready, consumer/database.yaml orders one.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: database
  namespace: platform
spec:
  description: A PostgreSQL server with a disk and a password of its own.
  api:
    group: platform.example.com
    kind: Database
    columns: [{name: Size, parameter: size}, {name: Host, output: host}]
  targetNamespaces:
    explicit: {allow: {literal: ["*"]}}
  rollout: {}   # plan each edit before making it
  parameters:
    - {name: size, type: string, value: small, enum: [small, large], description: How much memory and CPU it has.}
    - {name: version, type: integer, value: 17, minimum: 16, maximum: 17, immutable: true, description: The major version.}
    - {name: gigabytes, type: integer, value: 10, minimum: 1, maximum: 500, immutable: true, description: The size of its disk.}
    # PostgreSQL reads it only when it sets up an empty disk.
    - {name: password, type: string, generate: {length: 32}, reference: Required, immutable: true, description: That of the user postgres.}
  gotemplate: |
    {{- $large := eq .parameters.size "large" -}}
    apiVersion: v1
    kind: Secret
    metadata:
      name: {{ .instance.name }}-login
    stringData:
      username: postgres
      password: {{ .parameters.password | quote }}
    ---
    apiVersion: v1
    kind: Service
    metadata:
      name: {{ .instance.name }}-rw
    spec:
      selector: {example.com/database: {{ .instance.name | quote }}}
      ports: [{port: 5432}]
    ---
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: {{ .instance.name }}-postgres
    spec:
      replicas: 1
      selector:
        matchLabels: {example.com/database: {{ .instance.name | quote }}}
      template:
        metadata:
          labels: {example.com/database: {{ .instance.name | quote }}}
        spec:
          containers:
            - name: postgres
              image: postgres:{{ .parameters.version }}
              env:
                - {name: PGDATA, value: /data/postgres}
                - name: POSTGRES_PASSWORD
                  valueFrom:
                    secretKeyRef: {name: {{ .instance.name }}-login, key: password}
              resources:
                requests: {cpu: {{ ternary "500m" "100m" $large }}}
                limits: {memory: {{ ternary "2Gi" "512Mi" $large }}}
              readinessProbe:
                exec: {command: [pg_isready, --host=127.0.0.1]}
              volumeMounts: [{name: data, mountPath: /data}]
      volumeClaimTemplates:
        - metadata: {name: data}
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: {{ .parameters.gigabytes }}Gi}
  outputs:
    - name: service
      from: {apiVersion: v1, kind: Service, name: "{.instance.name}-rw"}
      fields:
        - {name: host, jsonPath: "{.spec.clusterIP}", description: Where to connect.}
        - {name: port, jsonPath: "{.spec.ports[0].port}", type: integer}
    - name: login
      from: {apiVersion: apps/v1, kind: StatefulSet, name: "{.instance.name}-postgres"}
      fields:
        - name: secretName
          jsonPath: "{.spec.template.spec.containers[0].env[1].valueFrom.secretKeyRef.name}"
          description: The Secret with the username and the password.
