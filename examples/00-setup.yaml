# The namespaces of the examples, and the kinds that their Templates render.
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
