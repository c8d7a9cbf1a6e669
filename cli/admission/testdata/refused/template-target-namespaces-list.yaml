# want: must be of type object
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: target-namespaces-list
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  targetNamespaces: [shop]
