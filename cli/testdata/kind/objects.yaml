apiVersion: platform.example.com/v1
kind: Database
metadata: {name: orders, namespace: shop}
spec:
  database: orders
  size: large
  ownerFrom: {configMapKeyRef: {name: team, key: name}}
---
apiVersion: platform.example.com/v1
kind: Shop
metadata: {name: orders, namespace: shop}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: team, namespace: shop}
data: {name: "Zoë's team"}
---
apiVersion: v1
kind: Service
metadata: {name: orders, namespace: shop}
spec: {clusterIP: 10.96.0.7, ports: [{port: 5432}]}
