# One parent gives every team's namespace a child instance, and rolls up their health.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: baseline
  namespace: platform
spec:
  targetNamespaces:
    selector:
      matchExpressions: [{key: example.com/team, operator: Exists}]
  sync:
    mode: revert
  # An edit is planned first, and reaches the shop team before the others.
  rollout:
    groups:
      - {name: canary, namespaceSelector: {matchLabels: {example.com/team: shop}}}
    onFailure: RollBack
  parameters:
    - {name: pods, type: number, value: "20"}
  gotemplate: |
    apiVersion: v1
    kind: ResourceQuota
    metadata:
      name: baseline
    spec:
      hard:
        pods: {{ .parameters.pods | quote }}
  outputs:
    - name: quota
      from: {apiVersion: v1, kind: ResourceQuota, name: baseline}
      fields:
        - {name: podsUsed, jsonPath: "{.status.used.pods}", default: "0"}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: fleet
  namespace: platform
spec:
  sync:
    mode: revert
  parameters:
    # The parent renders into namespaces that its instance names. Only the platform's namespace may use this Template.
    - {name: namespaces, type: array, required: true, anyNamespace: true}
  gotemplate: |
    {{- range .parameters.namespaces }}
    ---
    apiVersion: templates.v2.stakater.com/v2alpha1
    kind: TemplateInstance
    metadata:
      name: baseline
      namespace: {{ . | quote }}
    spec:
      templateRef: {name: baseline, namespace: platform}
    {{- end }}
  outputs:
    - name: children
      fromAll: {apiVersion: templates.v2.stakater.com/v2alpha1, kind: TemplateInstance}
      keyTemplate: "{.metadata.namespace}"
      fields:
        - {name: phase, jsonPath: "{.status.phase}", default: Pending}
        - {name: podsUsed, jsonPath: "{.status.outputs.podsUsed.baseline}", default: "0"}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: teams
  namespace: platform
spec:
  templateRef: {name: fleet}
  parameters:
    - name: namespaces
      valueFrom:
        objectFieldRef:
          apiVersion: v1
          kind: Namespace
          namespaceSelector:
            matchExpressions: [{key: example.com/team, operator: Exists}]
          jsonPath: .items[*].metadata.name
      # If the list comes back empty, the children stay until someone approves.
      defaultValue: "[]"
