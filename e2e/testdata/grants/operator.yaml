# A Template with what takes more than the right to write its kinds: roles, bindings, a CRD, a lookup and sources.
apiVersion: v1
kind: Namespace
metadata: {name: tools}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits, namespace: tools, labels: {size: small}}
spec: {limits: []}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: model, namespace: tools}
template:
  spec: {containers: [{name: a, image: example.com/a}]}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: operator, namespace: tools}
spec:
  sync: {mode: revert}
  parameters:
    - {name: access, type: string, value: view, enum: [view, edit]}
    - {name: image, type: string}
    - name: size
      valueFrom:
        objectFieldRef: {apiVersion: v1, kind: LimitRange, name: limits, jsonPath: .metadata.labels.size}
  gotemplate: |
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: {{ .instance.name }}
      annotations:
        about: {{ list .parameters.size .parameters.image (len (lookup "v1" "ReplicationController" .instance.namespace "").items) | join " " | quote }}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: node-reader}
    rules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: {{ .instance.name }}-nodes}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: node-reader}
    subjects: [{kind: ServiceAccount, name: {{ .instance.name }}, namespace: {{ .instance.namespace }}}]
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: {{ .instance.name }}}
    rules: [{apiGroups: [""], resources: [pods/exec], verbs: [create]}]
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: {{ .instance.name }}}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .instance.name }}}
    subjects: [{kind: ServiceAccount, name: {{ .instance.name }}}]
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: {{ .instance.name }}-access}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .parameters.access }}}
    subjects: [{kind: ServiceAccount, name: {{ .instance.name }}}]
    ---
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: mice.e2e.example.com}
    spec:
      group: e2e.example.com
      scope: Namespaced
      names: {kind: Mouse, plural: mice}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
    ---
    apiVersion: v1
    kind: Namespace
    metadata: {name: {{ .instance.namespace }}-work}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: operator, namespace: tools}
spec:
  templateRef: {name: operator}
  parameters:
    - {name: access, value: edit}
    - name: image
      valueFrom:
        objectFieldRef: {apiVersion: v1, kind: PodTemplate, name: model, jsonPath: ".template.spec.containers[0].image"}
