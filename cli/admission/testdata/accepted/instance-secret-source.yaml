apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: secret-source
spec:
  templateRef:
    name: app
  parameters:
    - name: source
      valueFrom:
        secretKeyRef: {name: database, key: password}
