apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: draws}
spec:
  parameters:
    - {name: first, type: string, generate: {length: 12}}
    - {name: second, type: string, generate: {length: 12}}
  gotemplate: |
    {{- $ca := genCA "ca" 365 }}
    {{- $cert := genSignedCert "db" nil (list "db.shop") 30 $ca }}
    {{- $password := randAlphaNum 16 }}
    apiVersion: v1
    kind: Secret
    metadata: {name: {{ .instance.name }}}
    stringData:
      first: {{ .parameters.first }}
      second: {{ .parameters.second }}
      password: {{ $password }}
      tls.key: {{ $cert.Key | quote }}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .instance.name }}-{{ randAlpha 5 | lower }}
      annotations: {restart: {{ uuidv4 }}}
    data:
      texts: {{ list (randAscii 6) (randNumeric 6) (randBytes 6) (randInt 10 99) (shuffle "abcdef") (encryptAES "key" "text") | join " " | quote }}
      login: {{ htpasswd "ann" $password | quote }}
      sums: {{ list $ca.Cert $cert.Cert (genPrivateKey "rsa") | join "" | sha256sum }}
      rebuilt: {{ (buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key)).Cert | eq $ca.Cert | quote }}
      now: {{ now | quote }}
      dates: {{ list (now | date "15:04 MST") (htmlDate 0) (dateInZone "15:04" now "Asia/Tokyo") (toDate "2006-01-02" "2020-01-01" | unixEpoch) | join ", " | quote }}
      keys: {{ keys (dict "c" 1 "a" 2 "b" 3) | join "" }}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: store}
spec:
  api: {group: platform.example.com, kind: Store}
  parameters:
    - {name: size, type: string, value: small, enum: [small, large, huge]}
    - {name: token, type: string, value: none, reference: Optional}
  helm:
    chart:
      repository: {url: "https://charts.invalid", name: store, version: 1.0.0, auth: {secretRef: {name: login}}}
    valuesTemplate: |
      {{- if eq .parameters.size "huge" }}{{ fail "there is no room for a huge one" }}{{ end }}
      size: {{ .parameters.size }}
      token: {{ .parameters.token | quote }}
      domain: {{ (lookup "v1" "ConfigMap" .instance.namespace "site").data.domain }}
  outputs:
    - name: service
      from: {apiVersion: v1, kind: Service, name: "{.instance.name}"}
      fields:
        - {name: host, jsonPath: "{.spec.clusterIP}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: site}
data: {domain: shared.example.com}
---
apiVersion: platform.example.com/v1
kind: Store
metadata: {name: of-no-case}
