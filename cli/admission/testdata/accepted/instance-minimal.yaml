apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: minimal
spec:
  templateRef:
    name: app
