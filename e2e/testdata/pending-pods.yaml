# Keeps the tests' Pods off the nodes of an existing cluster, so that nothing pulls an image.
# The Pods of the Deployment "real" have the controller's image, and are meant to run.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: templet-e2e-pending-pods
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods/binding], operations: [CREATE]}
  matchConditions:
    - name: of-the-suite
      expression: request.namespace.startsWith('e2e-') || request.namespace in ['platform', 'shop']
  validations:
    - expression: request.name.startsWith('real-')
      message: the Pods of templet's e2e suite stay Pending
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: templet-e2e-pending-pods
spec:
  policyName: templet-e2e-pending-pods
  validationActions: [Deny]
