apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: hanging
webhooks:
  - name: hanging.example.com
    sideEffects: None
    admissionReviewVersions: [v1]
    timeoutSeconds: 10
    failurePolicy: Fail
    clientConfig: {url: "URL", caBundle: AUTHORITY}
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: NAMESPACE}
    rules:
      - {apiGroups: ["", GROUP], apiVersions: ["*"], resources: [configmaps, widgets], operations: [CREATE, UPDATE]}
