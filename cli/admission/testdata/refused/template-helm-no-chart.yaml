# want: spec.helm.chart: Required value
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: helm-no-chart
spec:
  helm:
    version: v3
