apiVersion: v1
kind: ServiceAccount
metadata:
  name: templet
  namespace: templet-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: templet
rules:
  # Its own kinds, which Templates may also render.
  - apiGroups: [templates.v2.stakater.com]
    resources: [templates, templateinstances]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [templates.v2.stakater.com]
    resources: [templates/status, templateinstances/status]
    verbs: [update]
  # valueFrom sources, namespace selectors and serviceAccountRef.
  - apiGroups: [""]
    resources: [configmaps, secrets, namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [list, watch, impersonate]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # A tenant reads only the kinds that the role edit can read, and each served kind has roles of its own.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    verbs: [list, watch]
  # To see whether a deletion would take a claim along.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list]
  # To see whether a recreated object fits without its old version.
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list]
  # The revisions of Templates that have a rollout.
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list, watch, create, patch, delete]
  # To notice kinds that come and go.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
  # To follow its own policies, and to spare a new ConfigMap its dry run where admission does not look at it.
  - apiGroups: [admissionregistration.k8s.io]
    resources:
      - validatingwebhookconfigurations
      - mutatingwebhookconfigurations
      - validatingadmissionpolicies
      - validatingadmissionpolicybindings
      - mutatingadmissionpolicies
    verbs: [list, watch]
  # Strict mode: one policy, by name.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies]
    resourceNames: [templet-strict]
    verbs: [create, patch]
  # To add those whom the flags exempt from strict mode.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies]
    resourceNames: [templet-children]
    verbs: [patch]
  # To bind the policies for sources and children to the served kinds.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicybindings]
    resourceNames: [templet-sources-kinds, templet-children-kinds]
    verbs: [create, patch, delete]
  # To have kubectl print the deprecation of a kind's parameter.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies]
    resourceNames: [templet-deprecations]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: templet
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: templet}
subjects:
  - {kind: ServiceAccount, name: templet, namespace: templet-system}
---
# The kinds that Templates may render. Add one with a ClusterRole that has this label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: templet-rendered-kinds
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        templates.v2.stakater.com/aggregate-to-templet: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: templet-rendered-kinds
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: templet-rendered-kinds}
subjects:
  - {kind: ServiceAccount, name: templet, namespace: templet-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: templet-leader-election
  namespace: templet-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [templet]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: templet-leader-election
  namespace: templet-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: templet-leader-election}
subjects:
  - {kind: ServiceAccount, name: templet, namespace: templet-system}
---
# The random values that tenants must not see or set.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: templet-records
  namespace: templet-system
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: templet-records
  namespace: templet-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: templet-records}
subjects:
  - {kind: ServiceAccount, name: templet, namespace: templet-system}
