apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: sync-strict
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  sync:
    mode: strict
    ignoreFields:
      - spec.containers[*].image
      - metadata.annotations.example\.com/note
