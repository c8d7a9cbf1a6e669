# want: should match
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: field-name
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
        - {name: cluster_ip, jsonPath: '{.metadata.uid}'}
