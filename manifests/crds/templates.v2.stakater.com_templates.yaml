---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: templates.templates.v2.stakater.com
spec:
  group: templates.v2.stakater.com
  names:
    categories:
    - templet
    kind: Template
    listKind: TemplateList
    plural: templates
    shortNames:
    - tpl
    singular: template
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Valid")].reason
      name: Reason
      type: string
    - jsonPath: .status.syncMode
      name: Sync
      type: string
    - jsonPath: .status.instances.total
      name: Instances
      type: integer
    - jsonPath: .status.instances.updated
      name: Updated
      type: integer
    - jsonPath: .status.instances.failed
      name: Failed
      type: integer
    - jsonPath: .status.rollout.phase
      name: Rollout
      type: string
    - jsonPath: .status.servedKind.kind
      name: Kind
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v2alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Template describes a set of resources, the parameters that shape them and
          the runtime values that their consumers may read back.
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
            description: What the Template renders, and for whom.
            properties:
              api:
                description: Serve the Template as a kind of its own. Each object
                  of that kind is an instance.
                properties:
                  aggregateRoles:
                    description: The kind's roles join Kubernetes' view, edit and
                      admin. Defaults to true.
                    type: boolean
                  columns:
                    description: What kubectl get shows, before the phase and the
                      age.
                    items:
                      description: Column is one column of kubectl get.
                      properties:
                        name:
                          description: The heading.
                          minLength: 1
                          type: string
                        output:
                          description: Shows an output field.
                          type: string
                        parameter:
                          description: Shows the value that a parameter has resolved
                            to, as with exposeInStatus.
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of parameter and output
                        rule: has(self.parameter) != has(self.output)
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  group:
                    description: The API group, such as platform.example.com.
                    maxLength: 253
                    minLength: 1
                    type: string
                  kind:
                    description: The kind, such as Database.
                    maxLength: 63
                    minLength: 1
                    type: string
                  plural:
                    description: The resource's name. Defaults to the English plural
                      of the kind, in lower case.
                    maxLength: 63
                    type: string
                  shortNames:
                    description: Short names for kubectl.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                  version:
                    description: The API version. Defaults to v1.
                    maxLength: 63
                    type: string
                required:
                - group
                - kind
                type: object
              deprecated:
                description: Why the Template should no longer be used, and what to
                  use instead.
                type: string
              description:
                description: What the Template offers.
                type: string
              gotemplate:
                description: |-
                  A Go text/template with the Sprig functions that gives a YAML stream of
                  objects. It sees .parameters and .instance.
                minLength: 1
                type: string
              health:
                description: When rendered objects count as healthy, and what waits
                  for that.
                properties:
                  checks:
                    description: Rules that replace the built-in one for a kind.
                    items:
                      description: HealthCheck judges the objects of one kind with
                        CEL expressions over `self`.
                      properties:
                        apiVersion:
                          description: The objects' API version.
                          minLength: 1
                          type: string
                        failed:
                          description: True when the object has failed. It is asked
                            first.
                          maxLength: 4096
                          type: string
                        healthy:
                          description: True when the object is healthy. While it is
                            false or meets a missing field, the object is progressing.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        kind:
                          description: The objects' kind.
                          minLength: 1
                          type: string
                      required:
                      - apiVersion
                      - healthy
                      - kind
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  timeout:
                    description: |-
                      How long objects may be progressing, and how long a deletion waits for one to
                      go, such as 90s or 1h30m. Defaults to 10m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration such as 90s or 10m
                      rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$')
                        && duration(self) > duration('0s')
                  wait:
                    description: Ready, and pruning, wait for Healthy.
                    type: boolean
                type: object
              helm:
                description: A Helm chart. Its objects and those of a gotemplate beside
                  it are one render.
                properties:
                  chart:
                    description: The chart to render.
                    properties:
                      repository:
                        description: The repository or registry that holds the chart.
                        properties:
                          auth:
                            description: Credentials for the repository.
                            properties:
                              secretRef:
                                description: |-
                                  A Secret in the Template's namespace with the keys username and password,
                                  token, or .dockerconfigjson.
                                properties:
                                  name:
                                    description: The object's name.
                                    minLength: 1
                                    type: string
                                required:
                                - name
                                type: object
                            type: object
                          name:
                            description: The chart's name.
                            minLength: 1
                            type: string
                          url:
                            description: The chart repository (http:// or https://)
                              or OCI registry path (oci://).
                            maxLength: 2048
                            type: string
                            x-kubernetes-validations:
                            - message: must start with http://, https:// or oci://
                              rule: self.matches('^(https?|oci)://[^/]')
                          version:
                            description: The chart's exact SemVer version. A leading
                              "v" is allowed, a range is not.
                            maxLength: 256
                            type: string
                            x-kubernetes-validations:
                            - message: must be an exact SemVer version such as 1.2.3
                              rule: self.matches('^v?[0-9]+[.][0-9]+[.][0-9]+(-[0-9A-Za-z.-]+)?([+][0-9A-Za-z.-]+)?$')
                        required:
                        - name
                        - url
                        - version
                        type: object
                    required:
                    - repository
                    type: object
                  hooks:
                    default: Run
                    description: Run, the default, runs the chart's install, upgrade,
                      rollback and delete hooks. Skip leaves them out.
                    enum:
                    - Skip
                    - Run
                    type: string
                  patches:
                    description: Changes to the chart's objects, as kustomize's patches,
                      applied in order. Each must match an object.
                    items:
                      description: Patch is one of kustomize's patches, inline.
                      properties:
                        options:
                          description: What else the patch may change.
                          properties:
                            allowKindChange:
                              description: The patch's kind replaces the object's.
                              type: boolean
                            allowNameChange:
                              description: The patch's name replaces the object's.
                              type: boolean
                          type: object
                        patch:
                          description: A strategic merge patch or a JSON patch, as
                            YAML or JSON.
                          minLength: 1
                          type: string
                        target:
                          description: The objects to patch. Without it, a strategic
                            merge patch names its object itself.
                          properties:
                            annotationSelector:
                              description: A selector of annotations, in the same
                                form.
                              type: string
                            group:
                              description: The API group, as a regular expression.
                              type: string
                            kind:
                              description: The kind, as a regular expression.
                              type: string
                            labelSelector:
                              description: A selector of labels, such as app=web.
                              type: string
                            name:
                              description: The name, as a regular expression.
                              type: string
                            namespace:
                              description: The namespace, as a regular expression.
                              type: string
                            version:
                              description: The API version, as a regular expression.
                              type: string
                          type: object
                      required:
                      - patch
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  releaseName:
                    description: The release name that the chart sees. Defaults to
                      the instance's name.
                    maxLength: 53
                    type: string
                  valuesTemplate:
                    description: A gotemplate that gives a YAML mapping, merged over
                      the chart's values.
                    type: string
                  version:
                    default: v3
                    description: The major version of Helm that renders the chart.
                    enum:
                    - v3
                    - v4
                    type: string
                required:
                - chart
                type: object
              outputs:
                description: Values copied from rendered objects into each instance's
                  status.outputs.
                items:
                  description: Output copies values from rendered objects into status.outputs.
                  properties:
                    fields:
                      description: The values to copy.
                      items:
                        description: OutputField is one value to copy.
                        properties:
                          default:
                            description: Stands in when the object exists and the
                              query matches nothing.
                            type: string
                          description:
                            description: What the value is for.
                            type: string
                          jsonPath:
                            description: |-
                              A JSONPath query in braces. Arrays, objects and the matches of a list query
                              are stored as JSON.
                            maxLength: 1024
                            type: string
                            x-kubernetes-validations:
                            - message: must be one JSONPath query wrapped in {...}
                              rule: self.matches('^[{]([^{}"]|"[^"]*")+[}]$')
                          name:
                            description: The outer key under status.outputs, unique
                              across all outputs.
                            maxLength: 63
                            pattern: ^[a-zA-Z][a-zA-Z0-9]*$
                            type: string
                          template:
                            description: |-
                              Text with JSONPath queries in braces, such as {.metadata.name}:{.spec.ports[0].port}.
                              It has no value until each query has one.
                            maxLength: 1024
                            minLength: 1
                            type: string
                          type:
                            description: |-
                              The type that the value must have. In the status of the Template's kind it has that type, and
                              defaults to a string. With any type but array, the only match of a list query is given without the list.
                            enum:
                            - string
                            - number
                            - integer
                            - bool
                            - array
                            - object
                            type: string
                        required:
                        - name
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of jsonPath and template
                          rule: has(self.jsonPath) != has(self.template)
                      maxItems: 50
                      minItems: 1
                      type: array
                    forEach:
                      description: |-
                        A JSONPath query in braces for an array inside the from object. Each
                        element gives one entry.
                      maxLength: 1024
                      type: string
                      x-kubernetes-validations:
                      - message: must be one JSONPath query wrapped in {...}
                        rule: self.matches('^[{]([^{}"]|"[^"]*")+[}]$')
                    from:
                      description: Read one rendered object.
                      properties:
                        apiVersion:
                          description: The object's API version.
                          minLength: 1
                          type: string
                        kind:
                          description: The object's kind. Secret is refused.
                          minLength: 1
                          type: string
                        name:
                          description: The object's name, as a JSONPath template over
                            .parameters and .instance.
                          minLength: 1
                          type: string
                        namespace:
                          description: The object's namespace, as a JSONPath template.
                            Defaults to the instance's.
                          type: string
                      required:
                      - apiVersion
                      - kind
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: a Secret may not be an output source
                        rule: self.kind != 'Secret'
                    fromAll:
                      description: Read every rendered object of a kind.
                      properties:
                        apiVersion:
                          description: The objects' API version.
                          minLength: 1
                          type: string
                        kind:
                          description: The objects' kind. Secret is refused.
                          minLength: 1
                          type: string
                        namespace:
                          description: Only objects in this namespace, as a JSONPath
                            template. Defaults to all.
                          type: string
                      required:
                      - apiVersion
                      - kind
                      type: object
                      x-kubernetes-validations:
                      - message: a Secret may not be an output source
                        rule: self.kind != 'Secret'
                    keyTemplate:
                      description: |-
                        A JSONPath template for the inner key of each entry. Defaults to the
                        object's name, or to NAMESPACE/NAME for fromAll on a namespaced kind. With
                        forEach it sees the element and {.__index}.
                      type: string
                    name:
                      description: Identifies the output in messages. It does not
                        appear in status.outputs.
                      maxLength: 63
                      pattern: ^[a-zA-Z][a-zA-Z0-9]*$
                      type: string
                  required:
                  - fields
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of from and fromAll
                    rule: has(self.from) != has(self.fromAll)
                  - message: forEach requires from
                    rule: '!has(self.forEach) || has(self.from)'
                  - message: forEach requires keyTemplate
                    rule: '!has(self.forEach) || (has(self.keyTemplate) && size(self.keyTemplate)
                      > 0)'
                maxItems: 50
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              parameters:
                description: The parameters that instances may set.
                items:
                  description: ParameterDefinition declares one parameter.
                  properties:
                    anyNamespace:
                      description: |-
                        A tenant's value may name any namespace to render into, and its source may list Namespaces.
                        Without it, a namespace that the value chooses must be the instance's own, or one that the instance created.
                      type: boolean
                    deprecated:
                      description: Why the parameter should no longer be set, and
                        what to do instead.
                      type: string
                    description:
                      description: What the parameter is for.
                      type: string
                    disableOverride:
                      description: No instance may set the parameter.
                      type: boolean
                    enum:
                      description: The values allowed. In an array or object it applies
                        to every scalar.
                      items:
                        type: string
                      type: array
                    exposeInStatus:
                      description: |-
                        Show the value in the instance's status.resolvedParameters. A value from a
                        Secret is never shown.
                      type: boolean
                    formerNames:
                      description: Earlier names, by which instances may still set
                        the parameter.
                      items:
                        minLength: 1
                        type: string
                      maxItems: 8
                      type: array
                      x-kubernetes-list-type: set
                    generate:
                      description: Take a random value, once for each instance that
                        does not set the parameter.
                      properties:
                        length:
                          default: 32
                          description: How many characters it has.
                          format: int32
                          maximum: 1024
                          minimum: 8
                          type: integer
                      type: object
                    immutable:
                      description: The value is fixed at an instance's first apply,
                        also when it is the default or comes from a source.
                      type: boolean
                    maximum:
                      description: The largest number allowed.
                      type: number
                    minimum:
                      description: The smallest number allowed.
                      type: number
                    name:
                      description: The key under .parameters.
                      minLength: 1
                      type: string
                    pattern:
                      description: |-
                        An RE2 expression that the whole value must match. In an array or object it
                        applies to every scalar.
                      type: string
                    reference:
                      description: Lets an object of the Template's kind give the
                        parameter a source, as NAMEFrom. Required refuses a literal.
                      enum:
                      - Optional
                      - Required
                      type: string
                    required:
                      description: Every instance must set the parameter, even when
                        it has a default.
                      type: boolean
                    schema:
                      description: |-
                        A structural OpenAPI schema, as in a CRD, for an object or an array. Its
                        defaults fill what a value leaves out, and an unknown key is refused.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type:
                      description: The type that the default and every override must
                        parse as.
                      enum:
                      - string
                      - number
                      - integer
                      - bool
                      - array
                      - object
                      type: string
                    value:
                      description: The default, as any JSON value. Quote a fraction
                        that is meant as a string.
                      x-kubernetes-preserve-unknown-fields: true
                    valueFrom:
                      description: Read the default from the Template's namespace,
                        and follow its changes.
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
                  - message: cannot be both required and non-overridable
                    rule: '!(has(self.required) && self.required && has(self.disableOverride)
                      && self.disableOverride)'
                  - message: generate cannot be combined with value or required
                    rule: '!has(self.generate) || !(has(dyn(self).value) || has(self.required)
                      && self.required)'
                  - message: valueFrom cannot be combined with value, generate or
                      required
                    rule: '!has(self.valueFrom) || !(has(dyn(self).value) || has(self.generate)
                      || has(self.required) && self.required)'
                  - message: generate needs the type string
                    rule: '!has(self.generate) || !has(self.type) || self.type ==
                      ''string'''
                  - message: schema needs the type object or array
                    rule: '!has(self.schema) || has(self.type) && self.type in [''object'',
                      ''array'']'
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              rollout:
                description: How a new revision reaches the instances. Omitted, it
                  reaches all at once.
                properties:
                  approval:
                    default: OnRisk
                    description: When a plan needs approval. OnRisk is when it deletes
                      or recreates an object, or fails an instance.
                    enum:
                    - OnRisk
                    - Always
                    - Never
                    type: string
                  groups:
                    description: The groups, in order. An instance is in the first
                      that matches, and the rest go last.
                    items:
                      description: RolloutGroup selects instances that go together.
                        With both selectors, both must match.
                      properties:
                        name:
                          description: Names the group in status.
                          maxLength: 63
                          minLength: 1
                          type: string
                        namespaceSelector:
                          description: Selects by the labels of the instance's namespace.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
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
                        selector:
                          description: Selects by the instance's own labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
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
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set selector or namespaceSelector
                        rule: has(self.selector) || has(self.namespaceSelector)
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  maxFailures:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 0
                    description: How many instances may fail on the new revision,
                      as a number or a percentage.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number, or a percentage such as 10%
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  maxInFlight:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 10%
                    description: How many instances may be on their way at a time,
                      as a number or a percentage. It is at least one.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number, or a percentage such as 10%
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                  minHealthy:
                    default: 0s
                    description: How long an instance must be healthy on the new revision
                      before it counts, and prunes.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 0s or 5m
                      rule: self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$')
                        && duration(self) >= duration('0s')
                  onFailure:
                    default: Pause
                    description: What happens past maxFailures. RollBack takes the
                      updated instances back to the stable revision.
                    enum:
                    - Pause
                    - RollBack
                    type: string
                type: object
              sync:
                description: What happens to rendered objects after they were first
                  applied.
                properties:
                  ignoreFields:
                    description: |-
                      Dotted paths that others may change, such as spec.containers[*].image.
                      Write \. for a dot inside a key.
                    items:
                      type: string
                    type: array
                  mode:
                    description: |-
                      "off" freezes an instance after its first clean pass; quote it in YAML.
                      "revert" applies every change and undoes outside edits. "strict" also
                      refuses outside edits at admission. The default is "revert" for a Template
                      with api, and "off" for any other.
                    enum:
                    - "off"
                    - revert
                    - strict
                    type: string
                  pruneLimit:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      How many objects one instance may prune within ten minutes, as a number or as a
                      percentage of its objects. More than that wait for approval.
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number, or a percentage such as 20%
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(100|[1-9]?[0-9])%$'')'
                type: object
              targetNamespaces:
                description: |-
                  The namespaces whose instances may use this Template. Omitted, only the
                  Template's own namespace may.
                properties:
                  explicit:
                    description: Namespaces by name. A deny list alone admits every
                      other namespace, and no list admits none.
                    properties:
                      allow:
                        description: Namespaces that are admitted.
                        properties:
                          literal:
                            description: Exact names, or "*" for any.
                            items:
                              type: string
                            type: array
                        type: object
                      deny:
                        description: Namespaces that are refused, whatever else admits
                          them.
                        properties:
                          literal:
                            description: Exact names, or "*" for any.
                            items:
                              type: string
                            type: array
                        type: object
                    type: object
                  selector:
                    description: Namespaces by label.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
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
                type: object
            type: object
            x-kubernetes-validations:
            - message: set gotemplate, helm or both
              rule: has(self.gotemplate) || has(self.helm)
          status:
            default:
              observedGeneration: -1
            description: The result of the latest validation, and how its instances
              are doing.
            properties:
              charts:
                description: The archives of the chart versions that are in use, and
                  of the last few that were.
                items:
                  description: PulledChart is what was pulled under one version of
                    a chart.
                  properties:
                    digest:
                      description: The same at the latest pull. It differs if the
                        version has been pushed again.
                      type: string
                    firstDigest:
                      description: The SHA-256 digest of the archive at the first
                        pull.
                      type: string
                    name:
                      description: The chart's name.
                      type: string
                    repository:
                      description: An opaque digest of the repository's URL.
                      type: string
                    version:
                      description: The chart's version.
                      type: string
                  required:
                  - digest
                  - firstDigest
                  - name
                  - repository
                  - version
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: |-
                  Ready, Valid, ParametersValid, DryRunRendered, SourceAccessible,
                  EnforcementActive, KindServed, Deleting, RolledOut, Reconciling and Stalled.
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
              defaults:
                description: The defaults that instances have been applied with, for
                  a parameter that is or becomes immutable.
                items:
                  description: AppliedDefaults are the defaults that some versions
                    of a Template share.
                  properties:
                    values:
                      description: The defaults by parameter. Its form is not promised.
                      type: string
                    versions:
                      description: An opaque digest of each version.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - values
                  - versions
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              formerNames:
                description: The instances that still use each former name of a parameter.
                items:
                  description: FormerNameUse counts the instances that set a parameter
                    by one of its former names.
                  properties:
                    examples:
                      description: A few of them, as NAMESPACE/NAME.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    instances:
                      description: How many instances use it. At 0 it can be removed.
                      format: int32
                      type: integer
                    name:
                      description: The former name.
                      type: string
                    parameter:
                      description: The parameter's name today.
                      type: string
                  required:
                  - name
                  - parameter
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              instances:
                description: The Template's instances, counted.
                properties:
                  failed:
                    description: Those with Ready=False.
                    format: int32
                    type: integer
                  healthy:
                    description: Those with Healthy=True.
                    format: int32
                    type: integer
                  ready:
                    description: Those with Ready=True.
                    format: int32
                    type: integer
                  total:
                    description: All that may use the Template.
                    format: int32
                    type: integer
                  updated:
                    description: Those whose appliedRevision is the Template's revision.
                    format: int32
                    type: integer
                type: object
              observedGeneration:
                description: The generation that was validated.
                format: int64
                type: integer
              phase:
                description: |-
                  Valid, Invalid for a fault in the spec, or Error for a chart that cannot be
                  pulled or rendered, or a platform value that cannot be read.
                type: string
              revision:
                description: A digest of gotemplate, helm, parameters, outputs and
                  health, and of the chart's archive once its version has been pushed
                  again.
                type: string
              rollout:
                description: How far the revision has come, with spec.rollout.
                properties:
                  approved:
                    description: A plan of this revision has been approved.
                    type: boolean
                  approvedRisks:
                    description: The risks of the plans that have been approved.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  message:
                    description: What the rollout is waiting for, or why it has stopped.
                    type: string
                  phase:
                    description: Planning, AwaitingApproval, Progressing, Paused,
                      RollingBack, RolledBack or Complete.
                    type: string
                  plan:
                    description: What the revision would do.
                    properties:
                      changes:
                        description: One entry for each shape of change, deletions
                          and failures first. Past 20, the rarest are merged.
                        items:
                          description: PlanEntry is the instances that change in the
                            same way.
                          properties:
                            examples:
                              description: A few of them, as NAMESPACE/NAME.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            failure:
                              description: The reason that they would fail with.
                              type: string
                            instances:
                              description: How many they are.
                              format: int32
                              type: integer
                            message:
                              description: Where one of them would fail. It quotes
                                none of the instance's values.
                              type: string
                            objects:
                              description: What happens to their objects.
                              items:
                                description: PlannedChange is what happens to the
                                  objects of one kind.
                                properties:
                                  child:
                                    description: The objects are those of a child
                                      instance, at any depth.
                                    type: boolean
                                  fields:
                                    description: The paths of the fields that change.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  kind:
                                    description: The objects' kind.
                                    type: string
                                  verb:
                                    description: |-
                                      One of delete, recreate, defer, release, create, update and run. An object that is below a pause of the render
                                      is deferred, since it cannot be planned. A hook is run.
                                    type: string
                                required:
                                - kind
                                - verb
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            risk:
                              description: It deletes or recreates an object, or fails
                                the instances.
                              type: boolean
                            summary:
                              description: What happens to each, in one line.
                              type: string
                          required:
                          - instances
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      id:
                        description: Covers the revision and the shapes, but not the
                          counts. The approve annotation takes it.
                        type: string
                      risks:
                        description: Each kind of deletion, recreation and failure
                          in the plan.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  resumedAt:
                    description: When someone last approved that it goes on after
                      a pause. The failures from before do not count.
                    format: date-time
                    type: string
                  revision:
                    description: The revision that the phase and the plan are about.
                    type: string
                  stableRevision:
                    description: The last revision that was rolled out completely.
                      New instances get it.
                    type: string
                  stoppedBecause:
                    description: Why it has stopped.
                    type: string
                  stoppedGeneration:
                    description: The Template's generation when the rollout paused
                      or rolled back.
                    format: int64
                    type: integer
                  stoppedSpec:
                    description: An opaque digest of its spec at that time. The rollout
                      goes on when that changes.
                    type: string
                type: object
              servedKind:
                description: The kind whose objects are the Template's instances.
                properties:
                  group:
                    description: The API group.
                    type: string
                  kind:
                    description: The kind.
                    type: string
                  plural:
                    description: The resource's name.
                    type: string
                  version:
                    description: The API version.
                    type: string
                required:
                - group
                - kind
                - plural
                - version
                type: object
              syncMode:
                description: The sync.mode in force, also where the spec leaves it
                  to its default.
                enum:
                - "off"
                - revert
                - strict
                type: string
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .status.phase
    served: true
    storage: true
    subresources:
      status: {}
