# want: must be one JSONPath query wrapped in {...}
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: path-two-queries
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
        - {name: uid, jsonPath: '{.metadata.name}{.metadata.uid}'}
