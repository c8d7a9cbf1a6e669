apiVersion: v1
kind: Secret
metadata: {name: database}
data:
  password: cG9zdGdyZXMtaHVudGVyMg==
stringData:
  user: admin
  port: "5432"
  pin: x7
  key: |
    BEGIN
    c2VjcmV0LWtleS1tYXRlcmlhbA
    e=
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: client}
spec:
  parameters:
    - {name: user}
    - {name: password}
    - {name: port, type: number}
    - {name: pin}
    - {name: key}
  gotemplate: |
    apiVersion: v1
    kind: Secret
    metadata: {name: copy}
    data:
      password: {{ .parameters.password | b64enc }}
    stringData:
      literal: written in the template
    ---
    apiVersion: example.com/v1
    kind: Client
    metadata:
      name: client
      labels: {role: admin}
    spec:
      image: postgres:16
      defaultPort: 5432
      port: {{ .parameters.port }}
      url: {{ printf "postgres://%s:%s@db/admin" .parameters.user .parameters.password | quote }}
      encoded: {{ .parameters.password | b64enc }}
      loud: {{ .parameters.password | upper }}
      checksum: {{ .parameters.password | sha256sum | quote }}
      glued: pin{{ .parameters.pin }}code
      byUser:
        {{ .parameters.user }}: owner
      config: |
        role = admin
        key =
        {{- .parameters.key | trim | nindent 6 }}
  outputs:
    - name: client
      from: {apiVersion: example.com/v1, kind: Client, name: client}
      fields:
        - {name: url, jsonPath: "{.spec.url}"}
        - {name: image, jsonPath: "{.spec.image}"}
        - {name: status, jsonPath: "{.status}"}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: client}
spec:
  templateRef: {name: client}
  parameters:
    - {name: user, valueFrom: {secretKeyRef: {name: database, key: user}}}
    - {name: password, valueFrom: {secretKeyRef: {name: database, key: password}}}
    - {name: port, valueFrom: {secretKeyRef: {name: database, key: port}}}
    - {name: pin, valueFrom: {secretKeyRef: {name: database, key: pin}}}
    - {name: key, valueFrom: {secretKeyRef: {name: database, key: key}}}
---
apiVersion: example.com/v1
kind: Client
metadata: {name: client}
spec:
  image: postgres:16
  url: postgres://admin:postgres-hunter2@db/admin
status:
  message: logged in with postgres-hunter2
