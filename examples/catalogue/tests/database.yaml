apiVersion: catalogue.example.com/v1
kind: Database
metadata: {name: orders, namespace: store}
---
# Another cluster's values, in place of those beside the Templates.
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster, namespace: catalogue}
data: {timezone: Asia/Tokyo}
