# want: should be at least 1 chars long
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: empty-gotemplate
spec:
  gotemplate: ""
