# want: unknown field "spec.paramters"
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: unknown-field
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  paramters: []
