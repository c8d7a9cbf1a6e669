apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: output-queries
spec:
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
  outputs:
    - name: settings
      from: {apiVersion: v1, kind: ConfigMap, name: settings}
      fields:
        - {name: ready, jsonPath: '{.status.conditions[?(@.type=="Ready")].status}'}
        - {name: ips, jsonPath: '{.status.loadBalancer.ingress[*].ip}'}
        - {name: count, jsonPath: '{.data.count}', default: "0"}
