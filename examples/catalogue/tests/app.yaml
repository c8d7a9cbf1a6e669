apiVersion: catalogue.example.com/v1
kind: App
metadata: {name: checkout, namespace: store}
spec:
  image: nginx:1.29
  databaseFrom:
    objectFieldRef: {apiVersion: catalogue.example.com/v1, kind: Database, name: orders, jsonPath: .status.url}
  databaseSecretFrom:
    objectFieldRef: {apiVersion: catalogue.example.com/v1, kind: Database, name: orders, jsonPath: .status.secretName}
  templet:
    dependsOn: [{kind: Database, name: orders}]
---
apiVersion: catalogue.example.com/v1
kind: Database
metadata: {name: orders, namespace: store}
spec:
  storage: 20Gi
---
# The live object that the Database's outputs read.
apiVersion: v1
kind: Service
metadata: {name: orders-postgres, namespace: store}
spec:
  ports: [{port: 5432}]
