# want: a Secret may not be an output source
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: output-from-secret
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      from: {apiVersion: v1, kind: Secret, name: settings}
      fields:
        - {name: uid, jsonPath: '{.metadata.uid}'}
