apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: web
  namespace: platform
spec:
  targetNamespaces:
    explicit: {allow: {literal: ["*"]}}
  sync:
    mode: revert
  parameters:
    - {name: image, type: string, required: true, description: The container image to run.}
    - {name: replicas, type: integer, value: 1, minimum: 0, maximum: 10, description: How many Pods to run.}
  gotemplate: |
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: {{ .instance.name }}
    spec:
      replicas: {{ .parameters.replicas }}
      selector:
        matchLabels: {app: {{ .instance.name | quote }}}
      template:
        metadata:
          labels: {app: {{ .instance.name | quote }}}
        spec:
          containers:
            - {name: web, image: {{ .parameters.image | quote }}}
    ---
    apiVersion: v1
    kind: Service
    metadata:
      name: {{ .instance.name }}
    spec:
      selector: {app: {{ .instance.name | quote }}}
      ports: [{port: 80}]
  outputs:
    - name: service
      from: {apiVersion: v1, kind: Service, name: "{.instance.name}"}
      fields:
        - {name: clusterIP, jsonPath: "{.spec.clusterIP}"}
    - name: deployment
      from: {apiVersion: apps/v1, kind: Deployment, name: "{.instance.name}"}
      fields:
        - {name: replicas, jsonPath: "{.status.replicas}", default: "0"}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: storefront
  namespace: shop
spec:
  templateRef: {name: web, namespace: platform}
  parameters:
    - {name: image, value: "nginx:1.29"}
    - {name: replicas, value: "2"}
