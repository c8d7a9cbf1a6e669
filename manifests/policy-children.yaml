# An instance that another rendered belongs to its parent, whoever may edit instances in its namespace.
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
      - apiGroups: [templates.v2.stakater.com]
        apiVersions: ["*"]
        resources: [templateinstances]
        operations: [UPDATE, DELETE]
  # The controller adds one for --strict-exempt-users and --strict-exempt-groups.
  matchConditions:
    - name: not-exempt
      expression: >-
        !(request.userInfo.username in ["system:apiserver", "system:kube-controller-manager", "system:kube-scheduler"]) &&
        !request.userInfo.?groups.orValue([]).exists(g, g in ["templet:break-glass", "system:nodes", "system:serviceaccounts:kube-system"])
    - name: has-a-parent
      expression: >-
        oldObject.metadata.?labels[?'templates.v2.stakater.com/instance-uid'].hasValue() &&
        oldObject.metadata.?annotations[?'templates.v2.stakater.com/instance-ref'].orValue('').split('/').size() == 2
    # A copy of a child has its marks, but not its name.
    - name: is-no-copy
      expression: >-
        oldObject.metadata.?annotations[?'templates.v2.stakater.com/strict-object'].orValue('') in
        ['', 'TemplateInstance/' + oldObject.metadata.namespace + '/' + oldObject.metadata.name]
  variables:
    - name: parent
      expression: oldObject.metadata.annotations['templates.v2.stakater.com/instance-ref'].split('/')
  validations:
    - expression: >-
        request.operation == 'DELETE' && has(namespaceObject.metadata.deletionTimestamp) ||
        authorizer.group('templates.v2.stakater.com').resource('templateinstances').namespace(variables.parent[0]).name(variables.parent[1]).check('patch').allowed() ||
        authorizer.group('templates.v2.stakater.com').resource('templateinstances').namespace(variables.parent[0]).name(variables.parent[1]).check('update').allowed()
      reason: Forbidden
      messageExpression: >-
        'this instance is rendered by TemplateInstance ' + variables.parent.join('/') +
        ', and only those who may edit that one may change or delete it: ask them for the change'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: templet-children
spec:
  policyName: templet-children
  validationActions: [Deny]
