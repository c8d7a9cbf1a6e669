apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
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
            spec: {type: object, additionalProperties: {type: string}}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: templet-faults
  labels:
    templates.v2.stakater.com/aggregate-to-templet: "true"
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets, namespaces, persistentvolumeclaims]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [example.com]
    resources: [widgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [crops.example.com]
    resources: ["*"]
    verbs: [get, list, watch, create, patch, delete]
---
{apiVersion: v1, kind: Namespace, metadata: {name: platform}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: north}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: south}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: commons}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: vaults}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: pipelines}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shelves}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: fleets}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: estates}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: charts}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: canaries}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: freezers}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: guards}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: depots}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: offerings}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: chains}}
