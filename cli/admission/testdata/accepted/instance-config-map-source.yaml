apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: config-map-source
spec:
  templateRef:
    name: app
  parameters:
    - name: source
      valueFrom:
        configMapKeyRef: {name: settings, key: host}
      defaultValue: example
