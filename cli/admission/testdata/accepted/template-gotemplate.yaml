apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: gotemplate
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
