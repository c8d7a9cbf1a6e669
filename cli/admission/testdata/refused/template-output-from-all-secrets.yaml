# want: a Secret may not be an output source
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: output-from-all-secrets
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      fromAll: {apiVersion: v1, kind: Secret}
      fields:
        - {name: uid, jsonPath: '{.metadata.uid}'}
