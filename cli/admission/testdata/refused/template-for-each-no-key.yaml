# want: forEach requires keyTemplate
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: for-each-no-key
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
      fields:
        - {name: uid, jsonPath: '{.metadata.uid}'}
