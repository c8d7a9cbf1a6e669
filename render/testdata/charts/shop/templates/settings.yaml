apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "common.name" . }}
  namespace: {{ .Release.Namespace }}
data:
  repeated: first
  repeated: last
  greeting: {{ tpl .Values.greeting . | quote }}
  release: "{{ .Release.Service }} {{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Release.IsUpgrade }}"
  kube: "{{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.KubeVersion.Major }} {{ .Capabilities.KubeVersion.Minor }}"
  helm: "{{ (semver .Capabilities.HelmVersion.Version).Major }}"
  lookup: {{ lookup "v1" "Namespace" "" "default" | toJson | quote }}
  cachePort: {{ dig "cacheService" "port" "none" .Values.AsMap | quote }}
  motd: {{ .Files.Get "files/motd.txt" | quote }}
---
# Only a comment.
---
{{- if .Capabilities.APIVersions.Has "monitoring.coreos.com/v1/ServiceMonitor" }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "common.name" . }}
{{- end }}
