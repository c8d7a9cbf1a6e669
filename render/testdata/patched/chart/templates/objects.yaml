apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
data:
  version: "16.10"
  enabled: "no"
  script: |
    one
      two
---
apiVersion: v1
kind: Service
metadata:
  name: unwanted
---
apiVersion: batch/v1
kind: Job
metadata:
  name: becomes-a-hook
