# The shipped manifests, changed for a suite that runs on the node.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../manifests
patches:
  # The controller shares the node's loopback, where the tests serve charts. Its ports can be taken only once there.
  - target: {kind: Deployment, name: templet}
    patch: |
      - {op: replace, path: /spec/replicas, value: 1}
      - {op: add, path: /spec/template/spec/hostNetwork, value: true}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--trusted-namespaces=platform"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--metrics-bind-address=127.0.0.1:8080"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--health-probe-bind-address=127.0.0.1:8081"}
      - {op: add, path: /spec/template/spec/containers/0/livenessProbe/httpGet/host, value: 127.0.0.1}
      - {op: add, path: /spec/template/spec/containers/0/readinessProbe/httpGet/host, value: 127.0.0.1}
  # Pod Security allows the host's network at no other level.
  - target: {kind: Namespace, name: templet-system}
    patch: |
      - {op: replace, path: /metadata/labels/pod-security.kubernetes.io~1enforce, value: privileged}
      - {op: replace, path: /metadata/labels/pod-security.kubernetes.io~1warn, value: privileged}
