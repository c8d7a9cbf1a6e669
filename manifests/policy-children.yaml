# An instance that another rendered belongs to its parent, whoever may edit instances in its namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: templet-children
spec:
  policyName: templet-children
  validationActions: [Deny]
  # The controller keeps a second binding, templet-children-kinds, for the served kinds.
  matchResources:
    resourceRules:
      - apiGroups: [templates.v2.stakater.com]
        apiVersions: ["*"]
        resources: [templateinstances]
        operations: ["*"]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: templet-children
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: templates.v2.stakater.com/instance-uid, operator: Exists}
    resourceRules:
      # The bindings say which kinds are instances.
      - apiGroups: ["*"]
        apiVersions: ["*"]
        resources: ["*"]
        scope: Namespaced
        operations: [UPDATE, DELETE]
  # The controller adds one for --strict-exempt-users and --strict-exempt-groups.
  matchConditions:
    - name: not-exempt
      expression: >-
        !(request.userInfo.username in ["system:apiserver", "system:kube-controller-manager", "system:kube-scheduler"]) &&
        !request.userInfo.?groups.orValue([]).exists(g, g in ["templet:break-glass", "system:nodes", "system:serviceaccounts:kube-system"])
    # While the manifests are being applied, an older binding may still name every kind.
    - name: is-an-instance
      expression: oldObject.kind == 'TemplateInstance' || has(oldObject.status) && has(oldObject.status.templet)
    - name: has-a-parent
      expression: >-
        oldObject.metadata.?labels[?'templates.v2.stakater.com/instance-uid'].hasValue() &&
        oldObject.metadata.?annotations[?'templates.v2.stakater.com/instance-ref'].orValue('').split('/').size() in [2, 3]
    # A copy of a child has its marks, but not its name.
    - name: is-no-copy
      expression: >-
        oldObject.metadata.?annotations[?'templates.v2.stakater.com/strict-object'].orValue('') in
        ['', oldObject.kind + '/' + oldObject.metadata.namespace + '/' + oldObject.metadata.name]
  variables:
    # It is [KIND.GROUP/]NAMESPACE/NAME.
    - name: parent
      expression: oldObject.metadata.annotations['templates.v2.stakater.com/instance-ref'].split('/')
    # It is [PLURAL, GROUP].
    - name: resource
      expression: >-
        size(variables.parent) == 2 ? ['templateinstances', 'templates.v2.stakater.com'] :
        oldObject.metadata.annotations[?'templates.v2.stakater.com/instance-resource'].orValue('*.*').split('.', 2)
    - name: parentNamespace
      expression: variables.parent[size(variables.parent) - 2]
    - name: parentName
      expression: variables.parent[size(variables.parent) - 1]
  validations:
    - expression: >-
        request.operation == 'DELETE' && has(namespaceObject.metadata.deletionTimestamp) ||
        authorizer.group(variables.resource[1]).resource(variables.resource[0]).namespace(variables.parentNamespace).name(variables.parentName).check('patch').allowed() ||
        authorizer.group(variables.resource[1]).resource(variables.resource[0]).namespace(variables.parentNamespace).name(variables.parentName).check('update').allowed()
      reason: Forbidden
      messageExpression: >-
        'this instance is rendered by ' + (size(variables.parent) == 2 ? 'TemplateInstance' : variables.parent[0]) + ' ' +
        variables.parentNamespace + '/' + variables.parentName + ', and only those who may edit that one may change or delete it: ask them for the change'
