apiVersion: v1
kind: Service
metadata:
  name: wiki-db
  namespace: wiki
spec:
  clusterIP: 10.96.0.7
