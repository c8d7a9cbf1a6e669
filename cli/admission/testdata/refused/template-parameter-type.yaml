# want: Unsupported value: "float"
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: parameter-type
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  parameters:
    - {name: replicas, type: float}
