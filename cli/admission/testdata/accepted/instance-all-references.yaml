apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: all-references
spec:
  templateRef:
    name: app
    namespace: provider
  serviceAccountRef:
    name: reader
  suspend: true
