# want: unknown field "spec.parameters[0].default"
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: unknown-parameter-field
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  parameters:
    - {name: host, default: example}
