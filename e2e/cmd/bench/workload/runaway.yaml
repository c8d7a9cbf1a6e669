# The loops print and keep nothing, so a render meets the time limit and no other.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: app
spec:
  targetNamespaces:
    selector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: Exists}]
  sync: {mode: revert}
  parameters:
    - {name: turns, type: number, value: "1"}
  gotemplate: |
    {{- $turns := until (int .parameters.turns) }}
    {{- range $turns }}{{ range $turns }}{{ range $turns }}{{ end }}{{ end }}{{ end }}
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .instance.name }}
    data:
      owner: {{ .instance.name }}
