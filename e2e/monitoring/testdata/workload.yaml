apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: monitoring
  labels:
    templates.v2.stakater.com/aggregate-to-templet: "true"
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: note
spec:
  sync: {mode: revert}
  rollout: {}
  parameters:
    - {name: text, type: string, value: first}
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .instance.name }}
    data:
      text: {{ .parameters.text | quote }}
  outputs:
    - name: note
      from: {apiVersion: v1, kind: ConfigMap, name: "{.instance.name}"}
      fields:
        - {name: reply, jsonPath: "{.data.reply}"}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: answered
spec:
  templateRef: {name: note}
---
# Nobody writes this one's reply, so its output stays unresolved.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: unanswered
spec:
  templateRef: {name: note}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: memo
spec:
  api: {group: monitoring.example.com, kind: Memo}
  gotemplate: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .instance.name }}"}}
---
# Its kind cannot be served, since the parameter's name is reserved.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: draft
spec:
  api: {group: monitoring.example.com, kind: Draft}
  parameters: [{name: templet}]
  gotemplate: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .instance.name }}"}}
