apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: app
spec:
  targetNamespaces:
    selector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: Exists}]
  sync: {mode: revert}
  parameters:
    - {name: password, type: string, required: true}
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .instance.name }}-0
    data:
      owner: {{ .instance.name }}
      checksum: {{ sha256sum .parameters.password | quote }}
