{{- define "job" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .name }}
  annotations: {helm.sh/hook: {{ quote .events }}, helm.sh/hook-weight: {{ quote .weight }}, helm.sh/hook-delete-policy: {{ quote .policy }}}
spec:
  completions: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "hook:1", args: [{{ quote .revision }}]}]
{{- end }}
{{- $stays := dict "policy" "before-hook-creation" "weight" 0 "revision" .Release.Revision }}
{{- $goes := dict "policy" "before-hook-creation,hook-succeeded" "weight" 0 "revision" .Release.Revision }}
{{- include "job" (merge (dict "name" "migrate" "events" "pre-install,pre-upgrade") $stays) }}
{{- include "job" (merge (dict "name" "snapshot" "events" "pre-upgrade" "weight" -5) $goes) }}
{{- include "job" (merge (dict "name" "seed" "events" "post-install") $goes) }}
{{- include "job" (merge (dict "name" "warm" "events" "post-upgrade,post-rollback") $stays) }}
{{- include "job" (merge (dict "name" "undo" "events" "pre-rollback") $stays) }}
{{- include "job" (merge (dict "name" "drain" "events" "pre-delete") $goes) }}
{{- include "job" (merge (dict "name" "sweep" "events" "post-delete") $goes) }}
{{- include "job" (merge (dict "name" "smoke" "events" "test") $goes) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hooks
  annotations: {helm.sh/hook: "pre-install,pre-upgrade,pre-rollback", helm.sh/hook-weight: "-10", helm.sh/hook-delete-policy: hook-succeeded}
---
apiVersion: v1
kind: Secret
metadata: {name: first-token, annotations: {helm.sh/hook: pre-install}}
stringData: {token: {{ randAlphaNum 20 | quote }}}
