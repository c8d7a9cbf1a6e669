# The releases took "false" for true, and 16.10 for a number.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: rules, namespace: shop}
spec:
  sync: {mode: revert}
  parameters:
    - {name: tls, type: bool, value: "false"}
    - {name: version, type: string, value: "16.10"}
    - {name: note, value: first}
  gotemplate: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: rules-{{ if .parameters.tls }}on{{ else }}off{{ end }} }}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: rules-same}, data: {note: {{ quote .parameters.note }} }}
    ---
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: rules}
    spec:
      version: {{ .parameters.version }}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: rules, namespace: shop}
spec:
  templateRef: {name: rules}
