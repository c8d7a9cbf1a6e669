apiVersion: platform.example.com/v1
kind: Database
metadata: {name: products, namespace: shop}
spec:
  size: large
