# The leader publishes --trusted-namespaces and --default-prune-limit in the ConfigMap templet-settings.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: templet-publish-settings
  namespace: templet-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [templet-settings]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: templet-publish-settings
  namespace: templet-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: templet-publish-settings}
subjects:
  - {kind: ServiceAccount, name: templet, namespace: templet-system}
---
# templet diff reads it, also for those whose roles are bound in their own namespace only.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: templet-read-settings
  namespace: templet-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [templet-settings]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: templet-read-settings
  namespace: templet-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: templet-read-settings}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
