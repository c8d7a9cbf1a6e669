apiVersion: batch/v1
kind: Job
metadata:
  generateName: migrate-
  annotations:
    helm.sh/hook: pre-install
spec:
  activeDeadlineSeconds: 9007199254740993
  template:
    spec:
      containers:
        - name: main
          image: app:16.10
          args:
            - "no"
            - |
              one
              two
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: no-longer-a-hook
  annotations:
    helm.sh/hook: pre-install
---
apiVersion: batch/v1
kind: Job
metadata:
  name: unwanted
  annotations:
    helm.sh/hook: post-install
