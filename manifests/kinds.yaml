# Optional: lets templet serve Templates as kinds of their own. Apply it with `kubectl apply -f manifests/kinds.yaml`.
#
# The controller impersonates this account to write the CRD and the roles of a kind, and for nothing else. So no Template
# can render a CRD or a role by this grant. The account need not exist, and without it nobody can get a token for it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: templet-kinds
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [create, patch, delete]
  # A role for a new kind has rights that nobody held before, which takes escalate.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    verbs: [create, patch, delete, escalate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: templet-kinds
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: templet-kinds}
subjects:
  - {kind: ServiceAccount, name: templet-kinds, namespace: templet-system}
