apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: target-namespaces
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  targetNamespaces:
    explicit:
      allow: {literal: ["*"]}
      deny: {literal: [kube-system]}
    selector:
      matchLabels: {team: shop}
