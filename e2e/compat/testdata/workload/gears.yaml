# No input of this chart changes, so its CRD is deleted or kept on what the release stored.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: gears, namespace: platform}
spec:
  sync: {mode: revert}
  helm:
    chart:
      repository: {url: "$REPOSITORY", name: gears, version: 1.0.0}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: gears, namespace: platform}
spec:
  templateRef: {name: gears}
