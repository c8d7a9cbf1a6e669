# What the suite adds to the shipped manifests: kinds with a status that tests can set, and the grants for what they render.
apiVersion: v1
kind: Namespace
metadata:
  name: platform
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.e2e.example.com
spec:
  group: e2e.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    - name: v2
      served: true
      storage: false
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
# Unlike a Widget, a Beacon declares status.conditions, which promises that a controller will report on it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: beacons.e2e.example.com
spec:
  group: e2e.example.com
  scope: Namespaced
  names: {kind: Beacon, plural: beacons}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status:
              type: object
              properties:
                conditions:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: templet-e2e
  labels:
    templates.v2.stakater.com/aggregate-to-templet: "true"
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets, services, namespaces, serviceaccounts, persistentvolumeclaims]
    verbs: &render [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [resourcequotas, limitranges, persistentvolumes, pods]
    verbs: *render
  - apiGroups: [batch]
    resources: [jobs]
    verbs: *render
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: *render
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings, clusterroles, clusterrolebindings]
    verbs: *render
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: *render
  - apiGroups: [e2e.example.com]
    resources: ["*"]
    verbs: *render
---
# Tenants may read these kinds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: templet-e2e-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [e2e.example.com]
    resources: ["*"]
    verbs: [get, list]
