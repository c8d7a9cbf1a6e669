apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: shards.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Shard, plural: shards}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: "{{ .Values }} is not rendered here."
