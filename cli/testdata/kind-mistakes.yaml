apiVersion: platform.example.com/v1
kind: Database
metadata: {name: typo}
spec:
  database: orders
  sise: large
  replicas: 0
---
apiVersion: platform.example.com/v1
kind: Database
metadata: {name: bare}
---
apiVersion: platform.example.com/v1
kind: Database
metadata: {name: unquoted}
spec:
  database: 16.10
---
apiVersion: platform.example.com/v1
kind: Database
metadata: {name: sourced}
spec:
  database: orders
  ownerFrom: {configMapKeyRef: {name: absent, key: name}}
---
apiVersion: platform.example.com/v2
kind: Database
metadata: {name: version}
---
apiVersion: platform.example.com/v1
kind: Databse
metadata: {name: kind}
---
apiVersion: platfrom.example.com/v1
kind: Database
metadata: {name: group}
---
apiVersion: platform.example.com/v1
kind: Cache
metadata: {name: served-elsewhere}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: plain}
spec:
  templateRef: {name: database, namespace: platform}
  parameters: [{name: database, value: orders}]
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: rival}
spec:
  api: {group: platform.example.com, kind: Database}
  sync: {mode: "off"}
  gotemplate: "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}"
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: reserved}
spec:
  api:
    group: other.example.com
    kind: Queue
    columns:
      - {name: Size, parameter: size}
  parameters:
    - {name: fine, value: x}
    - {name: templet, value: x}
  gotemplate: "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}"
