apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  settings: |
    size={{ .Values.size }}
    domain={{ .Values.domain }}
    token={{ .Values.token }}
  drawn: {{ randAlphaNum 8 }} in {{ now | date "2006-01-02 15:04" }}
