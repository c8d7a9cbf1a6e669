# want: spec: Required value
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: no-spec
