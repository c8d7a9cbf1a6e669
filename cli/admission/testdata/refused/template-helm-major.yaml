# want: Unsupported value: "v2"
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: helm-major
spec:
  helm:
    chart:
      repository:
        url: https://charts.example.invalid
        name: app
        version: "1.2.3"
        auth:
          secretRef:
            name: chart-credentials
    version: v2
