# want: RFC 1123 subdomain
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: Bad_Name
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
