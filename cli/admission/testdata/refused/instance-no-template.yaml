# want: spec.templateRef: Required value
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: no-template
spec:
  suspend: true
