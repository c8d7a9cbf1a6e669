apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: helm-oci
spec:
  helm:
    chart:
      repository:
        url: oci://registry.example.invalid/charts
        name: app
        version: "1.2.3-rc.1+build.5"
        auth:
          secretRef:
            name: chart-credentials
    version: v4
