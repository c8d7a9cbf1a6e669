apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: output-longest-names
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: ooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooo
      from: {apiVersion: v1, kind: ConfigMap, name: settings}
      fields:
        - {name: fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff, jsonPath: '{.metadata.uid}'}
