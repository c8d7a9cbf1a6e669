apiVersion: catalogue.example.com/v1
kind: Database
metadata: {name: huge, namespace: store}
spec:
  storage: 5Ti
---
apiVersion: catalogue.example.com/v1
kind: App
metadata: {name: elsewhere, namespace: store}
spec:
  image: nginx:1.29
  database: postgres://postgres@orders-postgres.store:5432
  databaseSecret: orders-postgres
  domain: example.org
