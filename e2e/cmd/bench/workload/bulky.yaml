apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: app
spec:
  sync: {mode: revert}
  helm:
    chart:
      repository: {url: "URL", name: bulky, version: 1.0.0}
