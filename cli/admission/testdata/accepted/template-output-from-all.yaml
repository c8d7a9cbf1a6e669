apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: output-from-all
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      fromAll: {apiVersion: v1, kind: ConfigMap}
      keyTemplate: "{.metadata.namespace}/{.metadata.name}"
      fields:
        - {name: uid, jsonPath: '{.metadata.uid}'}
