# want: must be of type boolean
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: suspend-string
spec:
  templateRef:
    name: app
  suspend: "true"
