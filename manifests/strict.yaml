# The controller writes the policy once a Template is strict. Deleting this binding ends enforcement.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: templet-strict
spec:
  policyName: templet-strict
  validationActions: [Deny]
