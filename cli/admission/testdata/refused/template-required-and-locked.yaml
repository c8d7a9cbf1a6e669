# want: cannot be both required and non-overridable
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: required-and-locked
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  parameters:
    - {name: host, required: true, disableOverride: true}
