# want: Duplicate value
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: repeated-parameter
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  parameters:
    - name: host
    - name: host
