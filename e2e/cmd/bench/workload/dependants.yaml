# An instance of app is healthy once the benchmark writes its Widget's status. One of client waits for that.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: app
spec:
  sync: {mode: revert}
  health:
    wait: true
    checks:
      - {apiVersion: GROUP/v1, kind: Widget, healthy: "self.status.value != 'initial'"}
  gotemplate: |
    apiVersion: GROUP/v1
    kind: Widget
    metadata:
      name: {{ .instance.name }}
    spec:
      owner: {{ .instance.name }}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: client
spec:
  sync: {mode: revert}
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ trimSuffix "-client" .instance.name }}
    data:
      owner: {{ .instance.name }}
