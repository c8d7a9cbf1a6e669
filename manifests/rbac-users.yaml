apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: templet-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [templates.v2.stakater.com]
    resources: [templates, templateinstances]
    verbs: [get, list, watch]
  # During a rollout, the revision that an instance gets. The Template gives its name.
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [get]
---
# No user may write an instance's status: its inventory decides what gets deleted.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: templet-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [templates.v2.stakater.com]
    resources: [templateinstances]
    verbs: [create, update, patch, delete, deletecollection]
---
# Bind it in a namespace of shared Templates, so that consumers can see what they may use.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: templet-catalogue-reader
rules:
  - apiGroups: [templates.v2.stakater.com]
    resources: [templates]
    verbs: [get, list, watch]
  # During a rollout, the revision that an instance gets.
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [get]
---
# A Template applies with the controller's rights, so no built-in role includes this one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: templet-template-author
rules:
  - apiGroups: [templates.v2.stakater.com]
    resources: [templates]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  # To see the fleet, and to preview a change of it.
  - apiGroups: [templates.v2.stakater.com]
    resources: [templateinstances]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [get]
