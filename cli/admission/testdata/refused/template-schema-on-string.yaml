# want: schema needs the type object or array
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: schema-on-string}
spec:
  gotemplate: "{}"
  parameters:
    - {name: size, type: string, schema: {enum: [small]}}
