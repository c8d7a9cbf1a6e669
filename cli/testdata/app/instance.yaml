apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {tier: apps}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: site, namespace: shop}
data: {region: south}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: storefront, namespace: shop}
spec:
  templateRef: {name: app, namespace: platform}
  parameters:
    - {name: name, value: web}
    - {name: port, value: "8080"}
    - name: region
      valueFrom:
        configMapKeyRef: {name: site, key: region}
