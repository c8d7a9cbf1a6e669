# The shipped manifests, with the one namespace that the suite expects to be trusted.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../manifests
patches:
  - target: {kind: Deployment, name: templet}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --trusted-namespaces=platform
