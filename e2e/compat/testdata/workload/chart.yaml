# The test serves the chart, and puts its address in place of $REPOSITORY.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: chart, namespace: shop}
spec:
  sync: {mode: revert}
  parameters: [{name: greeting, value: hello}]
  helm:
    chart:
      repository: {url: "$REPOSITORY", name: app, version: 1.0.0}
    valuesTemplate: "greeting: {{ .parameters.greeting }}"
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: chart, namespace: shop}
spec:
  templateRef: {name: chart}
