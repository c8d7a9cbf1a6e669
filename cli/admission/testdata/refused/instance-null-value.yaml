# want: set exactly one of value and valueFrom
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: null-value
spec:
  templateRef:
    name: app
  parameters:
    - name: host
      value:
