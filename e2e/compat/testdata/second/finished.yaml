# With nothing to complete, each Job here finishes at once. The ConfigMaps are there to be repaired.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: done, namespace: shop}
spec:
  sync: {mode: revert}
  gotemplate: |
    apiVersion: batch/v1
    kind: Job
    metadata: {name: done}
    spec:
      completions: 0
      template:
        spec:
          restartPolicy: Never
          containers: [{name: main, image: "migrate:1"}]
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: done}
    data: {text: rendered}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: done, namespace: shop}
spec:
  templateRef: {name: done}
---
# A Job that its TTL removes.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: expired, namespace: shop}
spec:
  sync: {mode: revert}
  gotemplate: |
    apiVersion: batch/v1
    kind: Job
    metadata: {name: expired}
    spec:
      completions: 0
      ttlSecondsAfterFinished: 0
      template:
        spec:
          restartPolicy: Never
          containers: [{name: main, image: "migrate:1"}]
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: expired}
    data: {text: rendered}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: expired, namespace: shop}
spec:
  templateRef: {name: expired}
---
# A Job with a random name.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: named, namespace: shop}
spec:
  sync: {mode: revert}
  gotemplate: |
    apiVersion: batch/v1
    kind: Job
    metadata: {name: named-{{ randAlpha 6 | lower }}}
    spec:
      completions: 0
      template:
        spec:
          restartPolicy: Never
          containers: [{name: main, image: "migrate:1"}]
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: named}
    data: {text: rendered}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: named, namespace: shop}
spec:
  templateRef: {name: named}
---
# Both at once, so only the inventory still has the name.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: traceless, namespace: shop}
spec:
  sync: {mode: revert}
  gotemplate: |
    apiVersion: batch/v1
    kind: Job
    metadata: {name: traceless-{{ randAlpha 6 | lower }}}
    spec:
      completions: 0
      ttlSecondsAfterFinished: 0
      template:
        spec:
          restartPolicy: Never
          containers: [{name: main, image: "migrate:1"}]
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: traceless}
    data: {text: rendered}
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: traceless, namespace: shop}
spec:
  templateRef: {name: traceless}
---
# A chart with a hook that stays, and one that its policy deletes.
apiVersion: templates.v2.stakater.com/v2alpha1
kind: Template
metadata: {name: hooks, namespace: shop}
spec:
  sync: {mode: revert}
  helm:
    chart:
      repository: {url: "$REPOSITORY", name: hooks, version: 1.0.0}
    valuesTemplate: "greeting: hello"
    hooks: Run
---
apiVersion: templates.v2.stakater.com/v2alpha1
kind: TemplateInstance
metadata: {name: hooks, namespace: shop}
spec:
  templateRef: {name: hooks}
