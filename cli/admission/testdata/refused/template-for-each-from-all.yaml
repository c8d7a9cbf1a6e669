# want: forEach requires from
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: for-each-from-all
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      fromAll: {apiVersion: v1, kind: ConfigMap}
      forEach: "{.metadata.ownerReferences}"
      keyTemplate: "{.__index}"
      fields:
        - {name: uid, jsonPath: '{.metadata.uid}'}
