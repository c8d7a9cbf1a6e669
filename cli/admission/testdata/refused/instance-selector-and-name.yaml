# want: namespaceSelector cannot be combined with name or namespace
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: selector-and-name
spec:
  templateRef:
    name: app
  parameters:
    - name: source
      valueFrom:
        objectFieldRef:
          apiVersion: v1
          kind: Service
          namespaceSelector:
            matchLabels: {team: shop}
          name: web
          jsonPath: .items
