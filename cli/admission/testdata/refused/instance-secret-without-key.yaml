# want: key: Required value
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: secret-without-key
spec:
  templateRef:
    name: app
  parameters:
    - name: source
      valueFrom:
        secretKeyRef: {name: database}
