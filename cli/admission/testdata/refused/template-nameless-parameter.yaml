# want: spec.parameters[0].name: Required value
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: nameless-parameter
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  parameters:
    - type: string
