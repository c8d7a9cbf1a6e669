apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: helm-http
spec:
  helm:
    chart:
      repository:
        url: http://charts.example.invalid
        name: app
        version: "v1.2.3"
        auth:
          secretRef:
            name: chart-credentials
