# app.yaml, as kro spells it.
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: app
spec:
  schema:
    apiVersion: v1alpha1
    kind: App
    spec:
      revision: string | default="1"
    status:
      value: ${widget.status.value}
  resources:
    - id: widget
      template:
        apiVersion: GROUP/v1
        kind: Widget
        metadata:
          name: ${schema.metadata.name}
        spec:
          owner: ${schema.metadata.name}
    - id: config0
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: ${schema.metadata.name}-0
        data:
          owner: ${schema.metadata.name}
          revision: ${schema.spec.revision}
    - id: config1
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: ${schema.metadata.name}-1
        data:
          owner: ${schema.metadata.name}
          revision: ${schema.spec.revision}
    - id: config2
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: ${schema.metadata.name}-2
        data:
          owner: ${schema.metadata.name}
          revision: ${schema.spec.revision}
    - id: config3
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: ${schema.metadata.name}-3
        data:
          owner: ${schema.metadata.name}
          revision: ${schema.spec.revision}
