apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: app}
spec:
  parameters:
    - {name: tls, type: bool, value: "true"}
    - {name: debug, type: bool, value: false}
    - {name: extra, value: ""}
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: {{ .instance.name }}}
    data:
      tls: {{ if .parameters.tls }}"1"{{ else }}"0"{{ end }}
      compared: {{ if eq .parameters.tls "true" }}"1"{{ else }}"0"{{ end }}
      extra: {{ if .parameters.extra }}"1"{{ else }}"0"{{ end }}
    {{- if .parameters.debug }}
      level: {{ .parameters.level }}
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: debug}
    {{- end }}
  outputs:
    - name: rendered
      from: {apiVersion: v1, kind: ConfigMap, name: "{.instance.name}"}
      fields: [{name: a, jsonPath: "{.data.tls}"}]
    - name: conditional
      fromAll: {apiVersion: v1, kind: Pod}
      fields: [{name: b, jsonPath: "{.status.phase}"}]
    - name: misnamed
      from: {apiVersion: v1, kind: ConfigMap, name: other}
      fields: [{name: c, jsonPath: "{.data.tls}"}]
    - name: wrongKind
      fromAll: {apiVersion: v1, kind: Service}
      fields: [{name: d, jsonPath: "{.spec.clusterIP}"}]
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: says-false}
spec:
  templateRef: {name: app}
  parameters:
    - {name: extra, value: "false"}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: source-elsewhere}
spec:
  templateRef: {name: app}
  parameters:
    - {name: extra, valueFrom: {secretKeyRef: {name: elsewhere, key: extra}}}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: template-elsewhere}
spec:
  templateRef: {name: elsewhere}
