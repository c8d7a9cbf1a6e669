apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: output-for-each
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      from: {apiVersion: v1, kind: ConfigMap, name: settings}
      forEach: "{.metadata.ownerReferences}"
      keyTemplate: "{.__index}"
      fields:
        - {name: owner, jsonPath: '{.name}'}
