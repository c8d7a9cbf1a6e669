apiVersion: catalogue.example.com/v1
kind: Database
metadata: {name: orders, namespace: store}
spec:
  storage: 20Gi
---
# The live object that its outputs read.
apiVersion: v1
kind: Service
metadata: {name: orders-postgres, namespace: store}
spec:
  ports: [{port: 5432}]
