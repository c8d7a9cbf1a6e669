apiVersion: platform.example.com/v1
kind: Store
metadata: {name: shop}
spec:
  size: large
  tokenFrom: {secretKeyRef: {name: mine, key: token}}
---
apiVersion: v1
kind: Secret
metadata: {name: mine}
stringData: {token: correct-horse}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: site}
data: {domain: own.example.com}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec: {clusterIP: 10.0.0.7}
