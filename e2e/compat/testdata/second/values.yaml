# A generated parameter.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: generated, namespace: shop}
spec:
  sync: {mode: revert}
  parameters: [{name: password, generate: {length: 32}}]
  gotemplate: |
    apiVersion: v1
    kind: Secret
    metadata: {name: generated}
    stringData: {password: {{ quote .parameters.password }}}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: generated, namespace: shop}
spec:
  templateRef: {name: generated}
---
# A password that only one Secret holds.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: single, namespace: shop}
spec:
  sync: {mode: revert}
  gotemplate: |
    apiVersion: v1
    kind: Secret
    metadata: {name: single}
    stringData: {password: {{ randAlphaNum 24 | quote }}}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: single, namespace: shop}
spec:
  templateRef: {name: single}
---
# A password that is also inside a longer text.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: shared, namespace: shop}
spec:
  sync: {mode: revert}
  gotemplate: |
    {{- $password := randAlphaNum 24 }}
    apiVersion: v1
    kind: Secret
    metadata: {name: shared}
    stringData: {password: {{ quote $password }}}
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: shared-url}
    stringData: {url: "postgres://app:{{ $password }}@db/app"}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: shared, namespace: shop}
spec:
  templateRef: {name: shared}
---
# A password and its SHA-256.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: hashed, namespace: shop}
spec:
  sync: {mode: revert}
  gotemplate: |
    {{- $password := randAlphaNum 24 }}
    apiVersion: v1
    kind: Secret
    metadata: {name: hashed}
    stringData: {password: {{ quote $password }}}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: hashed}
    data: {sum: {{ sha256sum $password | quote }}}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: hashed, namespace: shop}
spec:
  templateRef: {name: hashed}
---
# A password and its hash, which has a random salt.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: htpasswd, namespace: shop}
spec:
  sync: {mode: revert}
  gotemplate: |
    {{- $password := randAlphaNum 24 }}
    apiVersion: v1
    kind: Secret
    metadata: {name: htpasswd}
    stringData: {password: {{ quote $password }}}
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: htpasswd-auth}
    stringData: {auth: {{ htpasswd "app" $password | quote }}}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: htpasswd, namespace: shop}
spec:
  templateRef: {name: htpasswd}
---
# A certificate from a CA whose key is in no object.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: signed, namespace: shop}
spec:
  sync: {mode: revert}
  gotemplate: |
    {{- $ca := genCA "ca" 365 }}
    {{- $cert := genSignedCert "app" nil (list "app.shop.svc") 365 $ca }}
    apiVersion: v1
    kind: Secret
    metadata: {name: signed}
    type: kubernetes.io/tls
    data: {tls.crt: {{ b64enc $cert.Cert }}, tls.key: {{ b64enc $cert.Key }}}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: signed}
    data: {ca.crt: {{ quote $ca.Cert }}}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: signed, namespace: shop}
spec:
  templateRef: {name: signed}
---
# A random value and the time, as charts use them to restart Pods.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: annotated, namespace: shop}
spec:
  sync: {mode: revert}
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: annotated
      annotations: {roll: {{ randAlphaNum 8 | quote }}, at: {{ now | quote }}}
    data: {text: rendered}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: annotated, namespace: shop}
spec:
  templateRef: {name: annotated}
---
# A chart that keeps its password by looking it up.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: lookup, namespace: shop}
spec:
  sync: {mode: revert}
  helm:
    chart:
      repository: {url: "$REPOSITORY", name: lookup, version: 1.0.0}
    valuesTemplate: "greeting: hello"
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: lookup, namespace: shop}
spec:
  templateRef: {name: lookup}
