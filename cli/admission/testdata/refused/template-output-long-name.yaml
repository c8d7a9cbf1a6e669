# want: Too long
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: output-long-name
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: oooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooo
      from: {apiVersion: v1, kind: ConfigMap, name: settings}
      fields:
        - {name: uid, jsonPath: '{.metadata.uid}'}
