apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
  - apiVersion: v1
    kind: Service
    metadata:
      name: web
      namespace: shop
      annotations:
        templates.v2.stakater.com/instance-ref: shop/storefront
    spec: {clusterIP: 10.0.0.7}
    status: {loadBalancer: {}}
