# want: spec.helm.releaseName: Too long
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: helm-long-release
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
    releaseName: rrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrr
