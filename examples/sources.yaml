# Parameters from a Secret, a ConfigMap and another object's field.
apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: shop
stringData:
  password: example-only
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: database
  namespace: shop
data:
  host: db.shop.svc
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: connection
  namespace: platform
spec:
  targetNamespaces:
    selector:
      matchExpressions: [{key: example.com/team, operator: Exists}]
  sync:
    mode: strict
    ignoreFields: [metadata.annotations]
  parameters:
    - {name: host, type: string, required: true, exposeInStatus: true}
    - {name: port, type: number, value: "5432"}
    - {name: password, type: string, required: true}
    - {name: team, type: string, required: true, pattern: "[a-z]+"}
    - {name: sslmode, value: require, disableOverride: true}
  gotemplate: |
    apiVersion: v1
    kind: Secret
    metadata:
      name: {{ .instance.name }}-connection
    stringData:
      {{- with .parameters }}
      url: {{ printf "postgres://%s:%s@%s:%s?sslmode=%s" .team (urlquery .password) .host .port .sslmode | quote }}
      {{- end }}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: orders
  namespace: shop
spec:
  templateRef: {name: connection, namespace: platform}
  parameters:
    - name: password
      valueFrom:
        secretKeyRef: {name: database, key: password}
    - name: host
      valueFrom:
        configMapKeyRef: {name: database, key: host}
    - name: port
      valueFrom:
        configMapKeyRef: {name: database, key: port}
      defaultValue: "6432"
    - name: team
      valueFrom:
        objectFieldRef:
          apiVersion: v1
          kind: Namespace
          name: shop
          jsonPath: .metadata.labels['example.com/team']
