# want: metadata.labels
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: bad-label
  labels:
    team: not a label value
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
