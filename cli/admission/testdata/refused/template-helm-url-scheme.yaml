# want: must start with http://, https:// or oci://
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: helm-url-scheme
spec:
  helm:
    chart:
      repository:
        url: ftp://charts.example.invalid
        name: app
        version: "1.2.3"
        auth:
          secretRef:
            name: chart-credentials
