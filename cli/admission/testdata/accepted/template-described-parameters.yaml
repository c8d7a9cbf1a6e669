apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: described-parameters
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  parameters:
    - {name: name, type: string, required: true, exposeInStatus: true}
    - {name: replicas, type: number, value: "2"}
    - {name: tlsEnabled, type: bool, value: "true"}
    - {name: dbPassword, type: string, required: true, disableOverride: false}
    - {name: imageRegistry, type: string, value: registry.example.invalid, disableOverride: true}
