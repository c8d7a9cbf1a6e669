- target: {name: unwanted}
  patch: "{kind: Any, metadata: {name: any}, $patch: delete}"
- target: {kind: ConfigMap|CustomResourceDefinition}
  patch: "{kind: Any, metadata: {name: any, labels: {team: red}}}"
- target: {kind: Job, annotationSelector: helm.sh/hook}
  patch: |
    kind: Job
    metadata:
      name: any
    spec:
      template:
        spec:
          containers:
            - name: main
              imagePullPolicy: Always
- patch: |
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: no-longer-a-hook
      annotations:
        helm.sh/hook: null
    ---
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: becomes-a-hook
      annotations:
        helm.sh/hook: pre-install
        helm.sh/hook-weight: -1
        helm.sh/hook-delete-policy: hook-succeeded
