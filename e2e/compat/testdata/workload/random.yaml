# Any second render gives other values. The source puts a Secret into the digest of the inputs.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: random, namespace: shop}
spec:
  sync: {mode: revert}
  parameters: [{name: seed, required: true}]
  gotemplate: |
    {{- $password := randAlphaNum 24 }}
    apiVersion: v1
    kind: Secret
    metadata: {name: server}
    stringData: {password: {{ quote $password }}, seed: {{ quote .parameters.seed }}}
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: client}
    stringData: {password: {{ quote $password }}, user: app}
    ---
    {{- $ca := genCAWithKey "ca" 365 (genPrivateKey "ecdsa") }}
    apiVersion: v1
    kind: Secret
    metadata: {name: certificate}
    type: kubernetes.io/tls
    data: {tls.crt: {{ b64enc $ca.Cert }}, tls.key: {{ b64enc $ca.Key }}}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: random-{{ randNumeric 9 }}}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: random, namespace: shop}
spec:
  templateRef: {name: random}
  parameters:
    - name: seed
      valueFrom:
        secretKeyRef: {name: source, key: seed}
