# want: set exactly one of from and fromAll
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: output-no-source
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      fields:
        - {name: uid, jsonPath: '{.metadata.uid}'}
