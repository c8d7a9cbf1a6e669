apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: native-defaults
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  parameters:
    - {name: replicas, type: number, value: 2, minimum: 1, maximum: 9.5}
    - {name: debug, type: bool, value: false}
    - {name: hosts, type: array, value: [a, b], pattern: "[a-z]+"}
    - {name: limits, type: object, value: {cpu: 1, nested: {any: field}}}
    - {name: size, description: How large it is, value: small, enum: [small, large]}
