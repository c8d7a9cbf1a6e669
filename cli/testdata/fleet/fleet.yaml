apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: directory, namespace: platform}
spec:
  templateRef: {name: directory}
  parameters:
    - name: namespaces
      valueFrom:
        objectFieldRef: {apiVersion: v1, kind: Namespace, jsonPath: ".items[*].metadata.name"}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: directory, namespace: platform}
spec:
  sync: {mode: revert}
  parameters:
    - {name: namespaces, type: array, anyNamespace: true}
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: directory}
    data:
      namespaces: {{ join " " .parameters.namespaces | quote }}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: teams, namespace: platform}
spec:
  templateRef: {name: teams}
  parameters:
    - name: token
      valueFrom:
        secretKeyRef: {name: registry, key: token}
---
apiVersion: v1
kind: Secret
metadata: {name: registry, namespace: platform}
stringData: {token: correct-horse}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: teams, namespace: platform}
spec:
  parameters:
    - {name: token, required: true}
  gotemplate: |
    apiVersion: v1
    kind: Namespace
    metadata:
      name: red
      labels: {team: red}
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: registry, namespace: red}
    stringData:
      header: {{ printf "Bearer %s" .parameters.token | quote }}
    ---
    apiVersion: templates.v2.stakater.com/v2alpha1
    kind: TemplateInstance
    metadata: {name: team, namespace: red}
    spec:
      templateRef: {name: team, namespace: platform}
      parameters:
        - {name: header, valueFrom: {secretKeyRef: {name: registry, key: header}}}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: team, namespace: platform}
spec:
  targetNamespaces:
    selector:
      matchExpressions: [{key: team, operator: Exists}]
  parameters:
    - {name: header, required: true}
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: client}
    data:
      header: {{ .parameters.header | quote }}
