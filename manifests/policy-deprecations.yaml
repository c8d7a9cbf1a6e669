# The controller writes the policy while a served kind has a deprecated parameter. It makes kubectl print the message, and refuses nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: templet-deprecations
spec:
  policyName: templet-deprecations
  validationActions: [Warn]
