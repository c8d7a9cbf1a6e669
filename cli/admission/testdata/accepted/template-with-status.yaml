apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: with-status
  labels:
    team: shop
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
status:
  phase: Valid
  observedGeneration: 3
