# want: set gotemplate, helm or both
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: no-engine
spec:
  sync:
    mode: revert
