# Strict mode, with a Secret as its source.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: strict, namespace: shop}
spec:
  sync: {mode: strict}
  parameters: [{name: password, required: true}]
  gotemplate: |
    apiVersion: v1
    kind: Secret
    metadata: {name: strict}
    stringData: {password: {{ .parameters.password | quote }}}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: strict, namespace: shop}
spec:
  templateRef: {name: strict}
  parameters:
    - name: password
      valueFrom:
        secretKeyRef: {name: source, key: password}
