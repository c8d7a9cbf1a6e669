# The controller reads a source with its own rights, so whoever names one must have rights to match.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: templet-sources
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [templates.v2.stakater.com]
        apiVersions: ["*"]
        resources: [templateinstances]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: oldSources
      expression: >-
        oldObject == null ? [] : oldObject.spec.?parameters.orValue([]).filter(p, has(p.valueFrom)).map(p, [p.name, p.valueFrom])
    - name: newSources
      expression: >-
        object.spec.?parameters.orValue([]).filter(p, has(p.valueFrom) && !([p.name, p.valueFrom] in variables.oldSources))
    - name: ofConfigMaps
      expression: variables.newSources.filter(p, has(p.valueFrom.configMapKeyRef))
    - name: ofOthers
      expression: variables.newSources.filter(p, !has(p.valueFrom.configMapKeyRef))
    - name: account
      expression: object.spec.?serviceAccountRef.?name.orValue('')
    - name: keepsAccount
      expression: oldObject != null && variables.account == oldObject.spec.?serviceAccountRef.?name.orValue('')
  validations:
    - expression: >-
        size(variables.ofConfigMaps) == 0 ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).check('get').allowed()
      reason: Forbidden
      messageExpression: >-
        'to set the configMapKeyRef of parameter ' + string(variables.ofConfigMaps[0].name) + ', you must be able to get configmaps in namespace ' +
        request.namespace + ': give the parameter a value, or ask for that right'
    - expression: >-
        size(variables.ofOthers) == 0 ||
        authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
      reason: Forbidden
      messageExpression: >-
        'to set the valueFrom of parameter ' + string(variables.ofOthers[0].name) + ', you must be able to get secrets in namespace ' +
        request.namespace + ': give the parameter a value, or ask for that right'
    - expression: >-
        variables.account == '' || variables.keepsAccount && size(variables.newSources) == 0 ||
        authorizer.group('').resource('serviceaccounts').namespace(request.namespace).name(variables.account).check('impersonate').allowed()
      reason: Forbidden
      messageExpression: >-
        'to set serviceAccountRef, or a valueFrom beside it, you must be able to impersonate the ServiceAccount ' +
        request.namespace + '/' + string(variables.account)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: templet-sources
spec:
  policyName: templet-sources
  validationActions: [Deny]
