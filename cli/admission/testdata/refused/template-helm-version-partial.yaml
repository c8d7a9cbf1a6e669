# want: must be an exact SemVer version
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: helm-version-partial
spec:
  helm:
    chart:
      repository:
        url: https://charts.example.invalid
        name: app
        version: "1.2"
        auth:
          secretRef:
            name: chart-credentials
