# want: unknown field "spec.values"
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: unknown-field
spec:
  templateRef:
    name: app
  values: {}
