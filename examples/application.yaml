# A database, a migration and an app, applied in that order. docs/steps.md walks through it.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata:
  name: application
  namespace: platform
spec:
  targetNamespaces:
    explicit: {allow: {literal: ["*"]}}
  sync:
    mode: revert
  health:
    wait: true
  parameters:
    - {name: image, type: string, required: true}
    - {name: password, type: string, generate: {length: 32}}
  gotemplate: |
    {{- $db := printf "%s-db" .instance.name -}}
    apiVersion: v1
    kind: Secret
    metadata:
      name: {{ $db }}
    stringData:
      password: {{ .parameters.password | quote }}
    ---
    apiVersion: v1
    kind: Service
    metadata:
      name: {{ $db }}
    spec:
      selector: {app: {{ $db }}}
      ports: [{port: 5432}]
    ---
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: {{ $db }}
    spec:
      serviceName: {{ $db }}
      selector:
        matchLabels: {app: {{ $db }}}
      template:
        metadata:
          labels: {app: {{ $db }}}
        spec:
          containers:
            - name: postgres
              image: postgres:17
              env:
                - {name: PGDATA, value: /data/postgres}
                - name: POSTGRES_PASSWORD
                  valueFrom:
                    secretKeyRef: {name: {{ $db }}, key: password}
              readinessProbe:
                exec: {command: [pg_isready, --host=127.0.0.1]}
              volumeMounts: [{name: data, mountPath: /data}]
      volumeClaimTemplates:
        - metadata: {name: data}
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 1Gi}
    ---
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: {{ .instance.name }}-migrate
      annotations:
        templates.v2.stakater.com/step: "1"
    spec:
      backoffLimit: 0
      ttlSecondsAfterFinished: 3600
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: migrate
              image: {{ .parameters.image | quote }}
              args: [migrate]
              env:
                # By name, since a new address would change this Job and run it again.
                - {name: PGHOST, value: {{ $db }}}
                - {name: PGUSER, value: postgres}
                - name: PGPASSWORD
                  valueFrom:
                    secretKeyRef: {name: {{ $db }}, key: password}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: {{ .instance.name }}
      annotations:
        templates.v2.stakater.com/step: "2"
    spec:
      replicas: 2
      selector:
        matchLabels: {app: {{ .instance.name | quote }}}
      template:
        metadata:
          labels: {app: {{ .instance.name | quote }}}
        spec:
          containers:
            - name: app
              image: {{ .parameters.image | quote }}
              env:
                - name: PGHOST
                  value: {{ output "address" $db | quote }}
                - {name: PGUSER, value: postgres}
                - name: PGPASSWORD
                  valueFrom:
                    secretKeyRef: {name: {{ $db }}, key: password}
  outputs:
    - name: database
      from: {apiVersion: v1, kind: Service, name: "{.instance.name}-db"}
      fields:
        - {name: address, jsonPath: "{.spec.clusterIP}"}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata:
  name: wiki
  namespace: wiki
spec:
  templateRef: {name: application, namespace: platform}
  parameters:
    # A placeholder. On a real cluster, name an image that migrates when given the argument "migrate".
    - {name: image, value: "example.com/wiki:1.0"}
