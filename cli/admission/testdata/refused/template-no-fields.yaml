# want: should have at least 1 items
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: no-fields
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      from: {apiVersion: v1, kind: ConfigMap, name: settings}
      fields: []
