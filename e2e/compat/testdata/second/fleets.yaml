# The test drops the second ConfigMap, which needs approval.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: plan, namespace: shop}
spec:
  sync: {mode: revert}
  rollout: {approval: OnRisk}
  gotemplate: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: {{ .instance.name }}}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: {{ .instance.name }}-dropped}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: plan-a, namespace: shop}
spec:
  templateRef: {name: plan}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: plan-b, namespace: shop}
spec:
  templateRef: {name: plan}
---
# A Widget is healthy once the test has copied its version into its status.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: rollout, namespace: shop}
spec:
  sync: {mode: revert}
  rollout: {maxInFlight: 1}
  health:
    timeout: 1h
    checks:
      - {apiVersion: example.com/v1, kind: Widget, healthy: "has(self.status) && self.status.version == self.spec.version"}
  gotemplate: |
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: {{ .instance.name }}}
    spec: {version: v1}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: rollout-a, namespace: shop}
spec:
  templateRef: {name: rollout}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: rollout-b, namespace: shop}
spec:
  templateRef: {name: rollout}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: rollout-c, namespace: shop}
spec:
  templateRef: {name: rollout}
