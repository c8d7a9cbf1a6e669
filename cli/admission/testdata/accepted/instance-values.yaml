apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: values
spec:
  templateRef:
    name: app
  parameters:
    - {name: text, value: hello}
    - {name: empty, value: ""}
    - {name: list, value: [a, b]}
    - {name: map, value: {any: field}}
    - {name: number, value: 3}
    - {name: truth, value: false}
