# want: must be one JSONPath query wrapped in {...}
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: for-each-no-braces
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      from: {apiVersion: v1, kind: ConfigMap, name: settings}
      forEach: .spec.ports
      keyTemplate: "{.__index}"
      fields:
        - {name: uid, jsonPath: '{.metadata.uid}'}
