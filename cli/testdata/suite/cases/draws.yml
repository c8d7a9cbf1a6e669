apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: one}
spec: {templateRef: {name: draws}}
