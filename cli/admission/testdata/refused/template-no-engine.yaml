# want: set exactly one of gotemplate and helm
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: no-engine
spec:
  sync:
    mode: revert
