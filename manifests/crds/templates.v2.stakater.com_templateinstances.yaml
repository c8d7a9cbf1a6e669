---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: templateinstances.templates.v2.stakater.com
spec:
  group: templates.v2.stakater.com
  names:
    categories:
    - templet
    kind: TemplateInstance
    listKind: TemplateInstanceList
    plural: templateinstances
    shortNames:
    - tpli
    singular: templateinstance
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Healthy")].status
      name: Healthy
      type: string
    - jsonPath: .spec.templateRef.name
      name: Template
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.appliedRevision
      name: Revision
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v2alpha1
    schema:
      openAPIV3Schema:
        description: |-
          TemplateInstance renders a Template with its own parameters, and shows the
          runtime values of the rendered objects in status.outputs.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: The Template to render, and the parameters to render it with.
            properties:
              deletionPolicy:
                description: |-
                  Orphan releases every rendered object, instead of deleting it, when the
                  instance is deleted. Pruning is not affected.
                enum:
                - Delete
                - Orphan
                type: string
              dependsOn:
                description: |-
                  Instances of this namespace that must be Ready and Healthy before the first apply. One that is
                  deleted keeps its objects while this instance names it.
                items:
                  description: Dependency names an instance in the namespace of the
                    one that needs it.
                  properties:
                    apiVersion:
                      description: The API version of its kind, such as platform.example.com/v1.
                        Only its group counts. Without it, the kind may be of any
                        group.
                      maxLength: 317
                      type: string
                    kind:
                      description: Its kind. Defaults to TemplateInstance.
                      maxLength: 63
                      type: string
                    name:
                      description: The instance's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              parameters:
                description: Overrides for the Template's parameters.
                items:
                  description: Parameter overrides one of the Template's parameters.
                  properties:
                    defaultValue:
                      description: |-
                        Used, unless empty, when the valueFrom source is missing or may not be read.
                        Once the source has been read, it covers neither a missing Secret nor a denied read.
                      type: string
                    name:
                      description: A parameter that the Template declares.
                      minLength: 1
                      type: string
                    value:
                      description: |-
                        A string, list or map. A number or boolean may go unquoted only where the
                        parameter's type is number or bool.
                      x-kubernetes-preserve-unknown-fields: true
                    valueFrom:
                      description: Read the value from the cluster, and follow its
                        changes.
                      properties:
                        configMapKeyRef:
                          description: A key of a ConfigMap.
                          properties:
                            key:
                              description: The key to read.
                              minLength: 1
                              type: string
                            name:
                              description: The object's name.
                              minLength: 1
                              type: string
                            namespace:
                              description: The object's namespace. Defaults to that
                                of the instance or Template that names it.
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        objectFieldRef:
                          description: A field of one object, or of a list of objects.
                          properties:
                            apiVersion:
                              description: The source's API version.
                              minLength: 1
                              type: string
                            jsonPath:
                              description: A JSONPath query without braces, such as
                                .spec.clusterIP.
                              type: string
                              x-kubernetes-validations:
                              - message: must start with a dot
                                rule: self.startsWith('.')
                            kind:
                              description: The source's kind.
                              minLength: 1
                              type: string
                            name:
                              description: |-
                                The object's name. Without it the path runs over {items: [...]}, and the
                                result is always a list.
                              type: string
                            namespace:
                              description: |-
                                The namespace to read. With a name it defaults to that of the instance or Template, and
                                without one to the whole cluster.
                              type: string
                            namespaceSelector:
                              description: List objects in the live namespaces that
                                match.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
                                        type: string
                                      operator:
                                        description: |-
                                          operator represents a key's relationship to a set of values.
                                          Valid operators are In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: |-
                                          values is an array of string values. If the operator is In or NotIn,
                                          the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                          the values array must be empty. This array is replaced during a strategic
                                          merge patch.
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: |-
                                    matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                    map is equivalent to an element of matchExpressions, whose key field is "key", the
                                    operator is "In", and the values array contains only "value". The requirements are ANDed.
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - apiVersion
                          - jsonPath
                          - kind
                          type: object
                          x-kubernetes-validations:
                          - message: namespaceSelector cannot be combined with name
                              or namespace
                            rule: '!has(self.namespaceSelector) || !(has(self.name)
                              || has(self.__namespace__))'
                        secretKeyRef:
                          description: A key of a Secret, decoded.
                          properties:
                            key:
                              description: The key to read.
                              minLength: 1
                              type: string
                            name:
                              description: The object's name.
                              minLength: 1
                              type: string
                            namespace:
                              description: The object's namespace. Defaults to that
                                of the instance or Template that names it.
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of secretKeyRef, configMapKeyRef
                          and objectFieldRef
                        rule: '(has(self.secretKeyRef) ? 1 : 0) + (has(self.configMapKeyRef)
                          ? 1 : 0) + (has(self.objectFieldRef) ? 1 : 0) == 1'
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of value and valueFrom
                    rule: has(dyn(self).value) != has(self.valueFrom)
                  - message: defaultValue requires valueFrom
                    rule: '!has(self.defaultValue) || has(self.valueFrom)'
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              serviceAccountRef:
                description: A ServiceAccount of this namespace. Every valueFrom source
                  is read as it.
                properties:
                  name:
                    description: The object's name.
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              suspend:
                description: Stop applying and repairing. Outputs stay live.
                type: boolean
              templateRef:
                description: The Template to render.
                properties:
                  name:
                    description: The Template's name.
                    minLength: 1
                    type: string
                  namespace:
                    description: The Template's namespace. Defaults to the instance's.
                    type: string
                required:
                - name
                type: object
            required:
            - templateRef
            type: object
          status:
            default:
              observedGeneration: -1
            description: What was rendered, and its outputs. Only the controller writes
              it.
            properties:
              appliedRevision:
                description: The revision of the Template that was last applied in
                  full.
                type: string
              appliedSpec:
                description: An opaque digest of the spec and the Template as they
                  were last applied.
                type: string
              appliedValues:
                description: What tells whether an immutable parameter has the value
                  that was applied. It shows no value, and its form is not promised.
                type: string
              claimsSurvive:
                description: A claim has been left behind, so those values do, and
                  any Secret that may have the only copy of one.
                type: boolean
              conditions:
                description: |-
                  One condition for each check, Healthy, and Ready, which copies the first failure. Stalled is
                  there while the instance has failed.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conversion:
                description: The instance of another kind that this one has taken
                  over from.
                properties:
                  earlier:
                    description: The kinds before that one, by which a dependsOn may
                      still name the instance.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  from:
                    description: That instance's kind, as KIND.GROUP or TemplateInstance.
                    type: string
                  pending:
                    description: That instance's Secrets have yet to be removed.
                    type: boolean
                  since:
                    description: When the instance that took over was created. One
                      that is younger comes from a backup.
                    format: date-time
                    type: string
                required:
                - from
                - since
                type: object
              deletionWait:
                description: The deletion has had to wait for instances that depend
                  on this one.
                properties:
                  endedAt:
                    description: When the last of them went. The timeouts of the deletion
                      count from here.
                    format: date-time
                    type: string
                type: object
              deprecations:
                description: An opaque digest of each deprecation that an Event has
                  announced.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              emptiedByEdit:
                description: The render is empty because of an edit of the instance
                  itself, so its objects are pruned.
                type: boolean
              firstAppliedAt:
                description: When the first fully clean pass ended.
                format: date-time
                type: string
              freeze:
                description: What an instance has yet to apply, or is to ignore, while
                  its Template's sync.mode is off.
                properties:
                  ignoredSources:
                    description: The parameters whose source such a version may have
                      ignored.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  ignoredSpec:
                    description: An opaque digest of a spec whose edit an older version
                      of templet has ignored.
                    type: string
                  thawed:
                    description: An edit, or a source that has arrived, is being applied.
                    type: boolean
                type: object
              generated:
                description: The parameters for which a value has been generated and
                  stored.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              healthTimeout:
                description: The Template's health.timeout, for a deletion that outlasts
                  the Template.
                type: string
              heldPrune:
                description: The deletions that wait for approval, because they would
                  lose data or are past the prune limit.
                properties:
                  count:
                    description: How many they are.
                    format: int32
                    type: integer
                  id:
                    description: Covers exactly these objects. The approve annotation
                      takes it.
                    type: string
                  objects:
                    description: The first 50 of them.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  outOf:
                    description: How many objects the instance had, which a percentage
                      is of. It is set when the prune limit holds them.
                    format: int32
                    type: integer
                  reasons:
                    additionalProperties:
                      type: string
                    description: Why each of those is held.
                    type: object
                    x-kubernetes-map-type: atomic
                  since:
                    description: When the instance began to hold a prune.
                    format: date-time
                    type: string
                required:
                - count
                - id
                type: object
              hooks:
                description: The chart's last install, upgrade or rollback, and how
                  far its hooks have come.
                properties:
                  event:
                    description: The event whose hooks have yet to finish, such as
                      pre-upgrade.
                    type: string
                  finishesInstall:
                    description: This follows an install whose post-install hooks
                      did not finish, so it ends with those.
                    type: boolean
                  onDelete:
                    description: The chart has delete hooks that have yet to run.
                    type: boolean
                  revision:
                    description: What the chart sees as .Release.Revision, except
                      in a rollback. It grows with each change of inputs after the
                      install.
                    format: int32
                    type: integer
                  rollback:
                    description: The instance has gone back to the stable release,
                      and the chart sees that one.
                    type: boolean
                  stable:
                    description: The release that a rollout has taken the instance
                      away from.
                    properties:
                      revision:
                        description: What the chart saw as .Release.Revision.
                        format: int32
                        type: integer
                      templateRevision:
                        description: The Template's revision.
                        type: string
                      upgrade:
                        description: What the chart saw as .Release.IsUpgrade.
                        type: boolean
                    required:
                    - revision
                    - templateRevision
                    type: object
                  upgrade:
                    description: What the chart sees as .Release.IsUpgrade, except
                      in a rollback.
                    type: boolean
                required:
                - revision
                type: object
              ignoredFields:
                description: The Template's sync.ignoreFields when the inventory was
                  last brought up to date.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              inputsDigest:
                description: An opaque digest of what the inventory was rendered from.
                type: string
              keepsGenerated:
                description: An object has been released, so the generated and random
                  values outlive the instance too.
                type: boolean
              liveValues:
                description: The outputs that the last render read.
                items:
                  description: LiveValue is one output as a render read it.
                  properties:
                    field:
                      description: The output's field.
                      type: string
                    key:
                      description: The key under that field.
                      type: string
                    missing:
                      description: There was no value yet, so the render paused.
                      type: boolean
                    value:
                      description: The value that was read.
                      type: string
                  required:
                  - field
                  - key
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              lookedUpSecret:
                description: A render has looked up a Secret, so messages that could
                  quote it are left out.
                type: boolean
              matchedNamespaces:
                description: The first 100 namespaces that a namespaceSelector matched.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: The generation that the conditions describe. It is -1
                  until the controller has seen the instance.
                format: int64
                type: integer
              orderedFrom:
                description: The namespace of the instance that has rendered this
                  one, through any others, unless it is this one's own.
                type: string
              orphaning:
                description: The instance was deleted with --cascade=orphan, or with
                  its CRD, so its objects are released.
                type: boolean
              outputSources:
                additionalProperties:
                  type: string
                description: What each templated source name or namespace in the outputs
                  resolved to.
                type: object
                x-kubernetes-map-type: atomic
              outputs:
                additionalProperties:
                  additionalProperties:
                    type: string
                  type: object
                description: Runtime values of the rendered objects, by field name
                  and then by key.
                type: object
                x-kubernetes-map-type: atomic
              outputsObservedAt:
                description: When the outputs last changed.
                format: date-time
                type: string
              passedOver:
                description: The revision whose plan was approved while the instance
                  was suspended. That is no consent to its deletions.
                type: string
              phase:
                description: Ready, Progressing or Failed. It never depends on outputs.
                type: string
              predecessor:
                description: |-
                  What the first install of a chart has found of an earlier one, until the upgrade
                  has begun: Same if that had the same inputs, or else Other.
                type: string
              recentPrunes:
                description: The deletions that count against the prune limit.
                items:
                  description: RecentPrune counts deletions against the prune limit.
                  properties:
                    count:
                      description: How many they were.
                      format: int32
                      type: integer
                    time:
                      description: When the last of them was made.
                      format: date-time
                      type: string
                  required:
                  - count
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              recording:
                description: Where the random values and lookups of the last render
                  are recorded.
                properties:
                  fingerprint:
                    description: It changes when a lasting value does, and tells nothing
                      about any.
                    type: string
                  inController:
                    description: A Secret in the controller's namespace holds a part.
                    type: boolean
                  inNamespace:
                    description: The instance's Secret of generated values holds a
                      part.
                    type: boolean
                  lookups:
                    description: What the lookups found is recorded.
                    type: boolean
                  passing:
                    description: The time, and the values that land only in labels,
                      annotations or a Job's name. Its form is not promised.
                    type: string
                type: object
              renderRules:
                description: The version of templet's rules of rendering that the
                  objects were last compared with.
                format: int32
                type: integer
              renderedResources:
                description: |-
                  The inventory. An object is listed before it is created, and until its
                  delete is accepted or, if other objects wait for it, until it is gone.
                items:
                  description: RenderedResource is one entry of the inventory.
                  properties:
                    adopted:
                      description: The object is released instead of deleted, unless
                        its policy says Delete.
                      type: boolean
                    apiVersion:
                      description: The API version that the object was rendered in.
                      type: string
                    digest:
                      description: An opaque digest of the last apply.
                      type: string
                    kind:
                      description: The object's kind.
                      type: string
                    name:
                      description: The object's name.
                      type: string
                    namespace:
                      description: The object's namespace, unless it is cluster-scoped.
                      type: string
                    observedGeneration:
                      description: The object's generation after the last apply.
                      format: int64
                      type: integer
                    status:
                      description: Failed when the last attempt to apply or delete
                        it failed.
                      type: string
                  required:
                  - apiVersion
                  - kind
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              resolvedParameters:
                description: Where each parameter came from.
                items:
                  description: ResolvedParameter says where a parameter's value came
                    from.
                  properties:
                    fallbackReason:
                      description: 'Why defaultValue was used: AccessDenied, SourceNotFound
                        or ResolutionFailed.'
                      type: string
                    name:
                      description: The parameter's name.
                      type: string
                    usedDefault:
                      description: The source gave no value, so defaultValue was used.
                      type: boolean
                    value:
                      description: The value as a string, with exposeInStatus. Lists
                        and maps are JSON.
                      x-kubernetes-preserve-unknown-fields: true
                    valueFrom:
                      description: The source that the instance names.
                      properties:
                        configMapKeyRef:
                          description: A key of a ConfigMap.
                          properties:
                            key:
                              description: The key to read.
                              minLength: 1
                              type: string
                            name:
                              description: The object's name.
                              minLength: 1
                              type: string
                            namespace:
                              description: The object's namespace. Defaults to that
                                of the instance or Template that names it.
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        objectFieldRef:
                          description: A field of one object, or of a list of objects.
                          properties:
                            apiVersion:
                              description: The source's API version.
                              minLength: 1
                              type: string
                            jsonPath:
                              description: A JSONPath query without braces, such as
                                .spec.clusterIP.
                              type: string
                              x-kubernetes-validations:
                              - message: must start with a dot
                                rule: self.startsWith('.')
                            kind:
                              description: The source's kind.
                              minLength: 1
                              type: string
                            name:
                              description: |-
                                The object's name. Without it the path runs over {items: [...]}, and the
                                result is always a list.
                              type: string
                            namespace:
                              description: |-
                                The namespace to read. With a name it defaults to that of the instance or Template, and
                                without one to the whole cluster.
                              type: string
                            namespaceSelector:
                              description: List objects in the live namespaces that
                                match.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
                                        type: string
                                      operator:
                                        description: |-
                                          operator represents a key's relationship to a set of values.
                                          Valid operators are In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: |-
                                          values is an array of string values. If the operator is In or NotIn,
                                          the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                          the values array must be empty. This array is replaced during a strategic
                                          merge patch.
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: |-
                                    matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                    map is equivalent to an element of matchExpressions, whose key field is "key", the
                                    operator is "In", and the values array contains only "value". The requirements are ANDed.
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - apiVersion
                          - jsonPath
                          - kind
                          type: object
                          x-kubernetes-validations:
                          - message: namespaceSelector cannot be combined with name
                              or namespace
                            rule: '!has(self.namespaceSelector) || !(has(self.name)
                              || has(self.__namespace__))'
                        secretKeyRef:
                          description: A key of a Secret, decoded.
                          properties:
                            key:
                              description: The key to read.
                              minLength: 1
                              type: string
                            name:
                              description: The object's name.
                              minLength: 1
                              type: string
                            namespace:
                              description: The object's namespace. Defaults to that
                                of the instance or Template that names it.
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of secretKeyRef, configMapKeyRef
                          and objectFieldRef
                        rule: '(has(self.secretKeyRef) ? 1 : 0) + (has(self.configMapKeyRef)
                          ? 1 : 0) + (has(self.objectFieldRef) ? 1 : 0) == 1'
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              resolvedTemplateRef:
                description: The Template in use.
                properties:
                  generation:
                    description: The Template's generation when the instance last
                      looked at it. It stays while the instance waits for its turn.
                    format: int64
                    type: integer
                  name:
                    description: The Template's name.
                    type: string
                  namespace:
                    description: The Template's namespace.
                    type: string
                type: object
              restored:
                description: The instance came from a backup without its status, so
                  the objects of its earlier self are taken back.
                type: boolean
              rotation:
                description: The answer to the last request of `templet rotate`.
                properties:
                  id:
                    description: The first word of the annotation templates.v2.stakater.com/rotate.
                    type: string
                  refusal:
                    description: Why nothing was rotated. Without it, the new value
                      has been applied.
                    type: string
                required:
                - id
                type: object
              secretFields:
                description: Where the objects that outputs read hold a Secret's value.
                  Its form is not promised.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              skippedResources:
                description: How many rendered objects were left out because their
                  namespace is terminating.
                format: int32
                type: integer
              storesOldVersions:
                description: The controller's namespace holds the old versions of
                  objects whose change is under way.
                type: boolean
              trackedGVKs:
                description: The kinds in the inventory, as GROUP/VERSION/KIND.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              turn:
                description: The instance's part in the last rollout that reached
                  it.
                properties:
                  countedGeneration:
                    description: The instance's generation when it had been healthy
                      for minHealthy.
                    format: int64
                    type: integer
                  excused:
                    description: The instance was failing before, or has risks of
                      its own to be approved, so it neither holds up nor stops the
                      rollout.
                    type: boolean
                  foretold:
                    description: The reason that the approved plan said it would fail
                      with. That failure does not count.
                    type: string
                  from:
                    description: The stable revision at that time. The turn is over
                      when that changes.
                    type: string
                  generation:
                    description: The instance's generation at that time.
                    format: int64
                    type: integer
                  group:
                    description: The group that it was in.
                    type: string
                  healthySince:
                    description: Since when it has been healthy on this revision,
                      while it waits for minHealthy.
                    format: date-time
                    type: string
                  overdueAt:
                    description: When it was found to have missed the turn's deadline.
                    format: date-time
                    type: string
                  reported:
                    description: The conditions describe this revision.
                    type: boolean
                  returned:
                    description: It has applied that revision again, and its hooks
                      have ended.
                    type: boolean
                  revision:
                    description: The revision that the rollout has given the instance.
                    type: string
                  shape:
                    description: An opaque digest of the shape of its change.
                    type: string
                  spec:
                    description: An opaque digest of its spec at that time, apart
                      from suspend. What follows a later edit is no fault of the revision.
                    type: string
                  startedAt:
                    description: When the turn began.
                    format: date-time
                    type: string
                  takenBack:
                    description: The instance has been sent back to the stable revision.
                      Until it is healthy there, it does not count as failing before.
                    type: boolean
                  unplanned:
                    description: The instance could not be rendered at that time,
                      so its deletions need an approval of their own.
                    type: boolean
                required:
                - from
                - revision
                type: object
              withheld:
                description: What those rules would change in the objects. It waits
                  for the next change of inputs.
                type: string
            type: object
            x-kubernetes-map-type: atomic
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.templateRef.name
    - jsonPath: .status.phase
    served: true
    storage: true
    subresources:
      status: {}
