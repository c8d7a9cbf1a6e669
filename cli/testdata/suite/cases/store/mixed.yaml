apiVersion: platform.example.com/v1
kind: Store
metadata: {name: shop}
---
apiVersion: platform.example.com/v1
kind: Store
metadata: {name: refused}
spec: {sise: large}
---
apiVersion: platform.example.com/v1
kind: Store
metadata: {name: failed}
spec: {size: huge}
---
apiVersion: platform.example.com/v1
kind: Store
metadata: {name: isolated}
spec:
  tokenFrom: {secretKeyRef: {name: mine, key: token}}
