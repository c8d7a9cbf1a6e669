# want: set exactly one of secretKeyRef, configMapKeyRef and objectFieldRef
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: no-source
spec:
  templateRef:
    name: app
  parameters:
    - name: source
      valueFrom:
        {}
