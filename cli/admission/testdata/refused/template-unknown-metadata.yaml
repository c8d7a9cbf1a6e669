# want: unknown field "metadata.label"
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: unknown-metadata
  label:
    team: shop
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
