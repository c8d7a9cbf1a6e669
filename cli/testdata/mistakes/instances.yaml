apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: parameters}
spec:
  templateRef: {name: app}
  parameters:
    - {name: replicas, value: two}
    - {name: registry, value: other}
    - {name: extra, value: x}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: empty-name}
spec:
  templateRef: {name: app}
  parameters:
    - {name: name, value: ""}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: outsider, namespace: shop}
spec:
  templateRef: {name: app, namespace: default}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: same-fault-as-its-template}
spec:
  templateRef: {name: dry}
