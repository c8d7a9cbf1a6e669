# The namespaces of the examples, who may read their Templates, and the kinds that those render.
apiVersion: v1
kind: Namespace
metadata:
  name: platform
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    example.com/team: shop
---
apiVersion: v1
kind: Namespace
metadata:
  name: search
  labels:
    example.com/team: search
---
apiVersion: v1
kind: Namespace
metadata:
  name: wiki
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: templet-catalogue
  namespace: platform
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: templet-catalogue-reader}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: templet-examples
  labels:
    templates.v2.stakater.com/aggregate-to-templet: "true"
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets, services, resourcequotas]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
