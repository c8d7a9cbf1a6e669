# The controller reads a source with its own rights, so whoever names one must have rights to match.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: templet-sources
spec:
  policyName: templet-sources
  validationActions: [Deny]
  # The controller keeps a second binding, templet-sources-kinds, for the served kinds.
  matchResources:
    resourceRules:
      - apiGroups: [templates.v2.stakater.com]
        apiVersions: ["*"]
        resources: [templateinstances, templates]
        operations: ["*"]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: templet-sources
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # The bindings say which kinds have sources. A Template has its own where a TemplateInstance does.
      - apiGroups: ["*"]
        apiVersions: ["*"]
        resources: ["*"]
        scope: Namespaced
        operations: [CREATE, UPDATE]
  matchConditions:
    # While the manifests are being applied, an older binding may still name every kind.
    - name: spec-changes
      expression: has(object.spec) && (oldObject == null || object.spec != oldObject.?spec.orValue(null))
  variables:
    - name: isPlain
      expression: request.kind.group == 'templates.v2.stakater.com'
    # Each of the next three has the old object's first, and then the new one's.
    - name: specs
      expression: "[oldObject == null ? dyn({}) : oldObject.?spec.orValue({}), object.spec]"
    # A source is [name, configMapKeyRef, secretKeyRef, objectFieldRef]. A served kind has it in the field NAMEFrom.
    - name: sources
      expression: >-
        variables.specs.map(spec,
          (variables.isPlain ?
            spec.?parameters.orValue([]).filter(p, has(p.valueFrom)).map(p, [p.name, p.valueFrom]) :
            spec.filter(name, name.endsWith('From') && type(spec[name]) == map).map(name, [dyn(name), spec[name]])
          ).map(s, [s[0], s[1].?configMapKeyRef.orValue(null), s[1].?secretKeyRef.orValue(null), s[1].?objectFieldRef.orValue(null)]))
    - name: accounts
      expression: >-
        variables.specs.map(spec, (variables.isPlain ? spec.?serviceAccountRef : spec.?templet.?serviceAccountRef).?name.orValue(''))
    - name: newSources
      expression: variables.sources[1].filter(s, !(s in variables.sources[0]))
    - name: ofConfigMaps
      expression: variables.newSources.filter(s, s[1] != null)
    - name: ofOthers
      expression: variables.newSources.filter(s, s[2] != null || s[3] != null)
    - name: account
      expression: variables.accounts[1]
  validations:
    - expression: >-
        size(variables.ofConfigMaps) == 0 ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).check('get').allowed()
      reason: Forbidden
      messageExpression: >-
        'to set the configMapKeyRef of parameter ' + string(variables.ofConfigMaps[0][0]) + ', you must be able to get configmaps in namespace ' +
        request.namespace + ': give the parameter a value, or ask for that right'
    - expression: >-
        size(variables.ofOthers) == 0 ||
        authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
      reason: Forbidden
      messageExpression: >-
        'to set the valueFrom of parameter ' + string(variables.ofOthers[0][0]) + ', you must be able to get secrets in namespace ' +
        request.namespace + ': give the parameter a value, or ask for that right'
    - expression: >-
        variables.account == '' || variables.account == variables.accounts[0] && size(variables.ofConfigMaps + variables.ofOthers) == 0 ||
        authorizer.group('').resource('serviceaccounts').namespace(request.namespace).name(variables.account).check('impersonate').allowed()
      reason: Forbidden
      messageExpression: >-
        'to set serviceAccountRef, or a valueFrom beside it, you must be able to impersonate the ServiceAccount ' +
        request.namespace + '/' + string(variables.account)
