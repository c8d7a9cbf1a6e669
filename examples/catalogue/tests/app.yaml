apiVersion: catalogue.example.com/v1
kind: App
metadata: {name: checkout, namespace: store}
spec:
  image: nginx:1.29
  database: postgres://postgres@orders-postgres.store:5432
  databaseSecret: orders-postgres
---
# Another cluster's values, in place of those beside the Templates.
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster, namespace: catalogue}
data: {domain: staging.example.com}
