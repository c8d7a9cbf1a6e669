apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: app
  namespace: platform
spec:
  targetNamespaces:
    selector:
      matchLabels: {tier: apps}
  sync:
    mode: strict
  parameters:
    - {name: name, type: string, required: true}
    - {name: port, type: number, value: 80}
    - {name: region, value: north}
  gotemplate: |
    apiVersion: v1
    kind: Service
    metadata:
      name: {{ .parameters.name }}
      labels:
        region: {{ .parameters.region | quote }}
    spec:
      ports:
        - port: {{ .parameters.port }}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: {{ .instance.namespace }}-{{ .parameters.name }}
  outputs:
    - name: service
      from: {apiVersion: v1, kind: Service, name: "{.parameters.name}"}
      fields:
        - {name: clusterIP, jsonPath: "{.spec.clusterIP}"}
        - {name: addresses, jsonPath: "{.status.loadBalancer.ingress[*].ip}"}
