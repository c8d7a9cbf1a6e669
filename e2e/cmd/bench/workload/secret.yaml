# Reads one Secret and renders another, so that both kinds of Secret watch run.
apiVersion: v1
kind: Secret
metadata:
  name: source
stringData:
  password: benchmark-only
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: copy
spec:
  sync: {mode: revert}
  parameters:
    - {name: password, type: string, required: true}
  gotemplate: |
    apiVersion: v1
    kind: Secret
    metadata:
      name: copy
    stringData:
      password: {{ .parameters.password | quote }}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: copy
spec:
  templateRef: {name: copy}
  parameters:
    - name: password
      valueFrom:
        secretKeyRef: {name: source, key: password}
