apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - crds/templates.v2.stakater.com_templates.yaml
  - crds/templates.v2.stakater.com_templateinstances.yaml
  - rbac.yaml
  - rbac-users.yaml
  - settings.yaml
  - strict.yaml
  - policy-sources.yaml
  - policy-children.yaml
  - policy-deprecations.yaml
  - deployment.yaml
images:
  - name: templet
    newTag: dev
