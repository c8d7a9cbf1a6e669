# The child whose status is mirrored. Each side has a group of its own, so that
# no side's watch sees another's changes.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.GROUP
spec:
  group: GROUP
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                owner: {type: string}
            status:
              type: object
              default: {}
              properties:
                value: {type: string, default: initial}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: GROUP
  labels:
    templates.v2.stakater.com/aggregate-to-templet: "true"
rules:
  - apiGroups: [GROUP]
    resources: ["*"]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch, create, patch, delete]
