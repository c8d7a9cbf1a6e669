# want: from.name: Required value
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: output-from-no-name
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      from: {apiVersion: v1, kind: ConfigMap}
      fields:
        - {name: uid, jsonPath: '{.metadata.uid}'}
