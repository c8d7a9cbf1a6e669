# want: set exactly one of gotemplate and helm
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: both-engines
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  helm:
    chart:
      repository:
        url: https://charts.example.invalid
        name: app
        version: "1.2.3"
        auth:
          secretRef:
            name: chart-credentials
