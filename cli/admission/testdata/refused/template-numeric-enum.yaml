# want: must be of type string
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: numeric-enum
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  parameters:
    - {name: replicas, enum: [1, 2]}
