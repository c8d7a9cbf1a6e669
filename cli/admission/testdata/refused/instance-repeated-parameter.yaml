# want: Duplicate value
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: repeated-parameter
spec:
  templateRef:
    name: app
  parameters:
    - {name: host, value: a}
    - {name: host, value: b}
