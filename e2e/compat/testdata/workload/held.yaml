# Two instances that leave their objects alone: one in off mode, and one that the test suspends.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: frozen, namespace: shop}
spec:
  sync: {mode: "off"}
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
kind: TemplateInstance
metadata: {name: frozen, namespace: shop}
spec:
  templateRef: {name: frozen}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: suspended, namespace: shop}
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
kind: TemplateInstance
metadata: {name: suspended, namespace: shop}
spec:
  templateRef: {name: suspended}
---
# The releases ignored a source that came after its instance had frozen.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: fallback, namespace: shop}
spec:
  templateRef: {name: frozen}
  parameters:
    - {name: text, valueFrom: {configMapKeyRef: {name: late, key: text}}, defaultValue: fallback}
