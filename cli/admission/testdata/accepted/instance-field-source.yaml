apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: field-source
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
          namespace: shop
          jsonPath: .spec.clusterIP
