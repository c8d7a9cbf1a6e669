apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: output-from
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      from: {apiVersion: v1, kind: ConfigMap, name: settings, namespace: "{.instance.namespace}"}
      fields:
        - {name: uid, jsonPath: '{.metadata.uid}'}
