# want: defaultValue requires valueFrom
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: default-without-source
spec:
  templateRef:
    name: app
  parameters:
    - {name: host, value: a, defaultValue: b}
