# want: must start with a dot
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: path-without-dot
spec:
  templateRef:
    name: app
  parameters:
    - name: source
      valueFrom:
        objectFieldRef:
          apiVersion: v1
          kind: Service
          name: web
          jsonPath: spec.clusterIP
