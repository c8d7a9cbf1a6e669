# Real kinds in revert mode, with an ignored field and an Orphan object.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: app, namespace: shop}
spec:
  sync:
    mode: revert
    ignoreFields: [spec.replicas]
  parameters:
    - {name: image, value: "app:1", exposeInStatus: true}
    - {name: extra, type: bool, value: true}
  gotemplate: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: app}
    spec:
      replicas: 1
      selector:
        matchLabels: {app: app}
      template:
        metadata:
          labels: {app: app}
        spec:
          containers:
            - name: app
              image: {{ .parameters.image | quote }}
              resources:
                requests: {cpu: 0.5, memory: 1024Mi}
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: app}
    spec:
      selector: {app: app}
      ports: [{port: 80}]
    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {name: app}
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: migrate, image: "migrate:1"}]
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: app}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
    subjects: [{kind: Group, name: shop}]
    ---
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: app}
    spec: {size: small}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: orphan
      annotations: {templates.v2.stakater.com/deletion-policy: Orphan}
    data: {text: kept}
    {{- if .parameters.extra }}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: extra}
    {{- end }}
  outputs:
    - name: service
      from: {apiVersion: v1, kind: Service, name: "{.instance.name}"}
      fields: [{name: clusterIP, jsonPath: "{.spec.clusterIP}"}]
    - name: widget
      from: {apiVersion: example.com/v1, kind: Widget, name: app}
      fields:
        - {name: value, jsonPath: "{.status.value}"}
        # An unresolved output has a metric of its own.
        - {name: missing, jsonPath: "{.status.missing}"}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: app, namespace: shop}
spec:
  templateRef: {name: app}
