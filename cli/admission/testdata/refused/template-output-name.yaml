# want: should match
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: output-name
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: my-output
      from: {apiVersion: v1, kind: ConfigMap, name: settings}
      fields:
        - {name: uid, jsonPath: '{.metadata.uid}'}
