# A parent that renders one small object into each Namespace that it selects.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: parent
spec:
  sync: {mode: revert}
  parameters:
    - {name: namespaces, type: array, anyNamespace: true}
  gotemplate: |
    {{- range .parameters.namespaces }}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: baseline
      namespace: {{ . }}
    data:
      owner: {{ . }}
    {{- end }}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: parent
spec:
  templateRef: {name: parent}
  parameters:
    - name: namespaces
      valueFrom:
        objectFieldRef:
          apiVersion: v1
          kind: Namespace
          namespaceSelector:
            matchLabels: {example.com/member: member}
          jsonPath: .items[*].metadata.name
