{{- $name := printf "%s-postgres" .Release.Name }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
data:
  password: {{ dig "data" "password" (randAlphaNum 32 | b64enc) $stored | quote }}
