# What a consumer writes. The order of these does not matter.
apiVersion: v1
kind: Namespace
metadata:
  name: store
---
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
