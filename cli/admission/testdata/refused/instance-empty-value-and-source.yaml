# want: set exactly one of value and valueFrom
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: empty-value-and-source
spec:
  templateRef:
    name: app
  parameters:
    - name: source
      valueFrom:
        configMapKeyRef: {name: settings, key: host}
      value: ""
