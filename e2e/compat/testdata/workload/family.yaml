# A trusted parent that adopts an object and renders a child instance.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: child, namespace: shop}
spec:
  sync: {mode: revert}
  parameters: [{name: text, value: rendered}]
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: {{ .instance.name }}}
    data: {text: {{ .parameters.text | quote }}}
  outputs:
    - name: own
      from: {apiVersion: v1, kind: ConfigMap, name: "{.instance.name}"}
      fields: [{name: text, jsonPath: "{.data.text}"}]
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: parent, namespace: platform}
spec:
  sync: {mode: revert}
  parameters: [{name: text, value: inherited}]
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: adopted}
    data: {ours: rendered}
    ---
    apiVersion: templates.v2.stakater.com/v2alpha1
    kind: TemplateInstance
    metadata: {name: child, namespace: shop}
    spec:
      templateRef: {name: child}
      parameters: [{name: text, value: {{ .parameters.text | quote }}}]
  outputs:
    - name: children
      fromAll: {apiVersion: templates.v2.stakater.com/v2alpha1, kind: TemplateInstance}
      keyTemplate: "{.metadata.name}"
      fields: [{name: text, jsonPath: "{.status.outputs.text.child}"}]
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: parent, namespace: platform}
spec:
  templateRef: {name: parent}
