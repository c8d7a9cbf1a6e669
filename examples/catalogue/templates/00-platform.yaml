# What every offering needs to know of this cluster, in one place.
apiVersion: v1
kind: Namespace
metadata:
  name: catalogue
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster
  namespace: catalogue
data:
  domain: apps.example.com
  timezone: Europe/Oslo
