# want: Duplicate value
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: repeated-output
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
        - {name: uid, jsonPath: '{.metadata.uid}'}
    - name: settings
      from: {apiVersion: v1, kind: ConfigMap, name: settings}
      fields:
        - {name: other, jsonPath: '{.metadata.uid}'}
