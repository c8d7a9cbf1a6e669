# want: Too long
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: field-long-name
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      from: {apiVersion: v1, kind: ConfigMap, name: settings}
      fields:
        - {name: ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff, jsonPath: '{.metadata.uid}'}
