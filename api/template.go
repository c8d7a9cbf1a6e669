package api

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Template describes a set of resources, the parameters that shape them and
// the runtime values that their consumers may read back.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=tpl,categories=templet
// +kubebuilder:selectablefield:JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Valid")].reason`
// +kubebuilder:printcolumn:name=Sync,type=string,JSONPath=`.status.syncMode`
// +kubebuilder:printcolumn:name=Instances,type=integer,JSONPath=`.status.instances.total`
// +kubebuilder:printcolumn:name=Updated,type=integer,JSONPath=`.status.instances.updated`
// +kubebuilder:printcolumn:name=Failed,type=integer,JSONPath=`.status.instances.failed`
// +kubebuilder:printcolumn:name=Rollout,type=string,JSONPath=`.status.rollout.phase`
// +kubebuilder:printcolumn:name=Kind,type=string,JSONPath=`.status.servedKind.kind`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Template struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// What the Template renders, and for whom.
	Spec TemplateSpec `json:"spec"`
	// The result of the latest validation, and how its instances are doing.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status TemplateStatus `json:"status,omitzero"`
}

// TemplateSpec is what a Template renders, and for whom.
//
// +kubebuilder:validation:XValidation:rule="has(self.gotemplate) || has(self.helm)",message="set gotemplate, helm or both"
type TemplateSpec struct {
	// What the Template offers.
	Description string `json:"description,omitempty"`
	// Why the Template should no longer be used, and what to use instead.
	Deprecated string `json:"deprecated,omitempty"`
	// Serve the Template as a kind of its own. Each object of that kind is an instance.
	API *API `json:"api,omitempty"`
	// A Go text/template with the Sprig functions that gives a YAML stream of
	// objects. It sees .parameters and .instance.
	// +kubebuilder:validation:MinLength=1
	GoTemplate string `json:"gotemplate,omitempty"`
	// A Helm chart. Its objects and those of a gotemplate beside it are one render.
	Helm *Helm `json:"helm,omitempty"`
	// The parameters that instances may set.
	// +listType=map
	// +listMapKey=name
	Parameters []ParameterDefinition `json:"parameters,omitempty"`
	// The namespaces whose instances may use this Template. Omitted, only the
	// Template's own namespace may.
	TargetNamespaces *TargetNamespaces `json:"targetNamespaces,omitempty"`
	// What happens to rendered objects after they were first applied.
	// +optional
	Sync Sync `json:"sync,omitzero"`
	// How a new revision reaches the instances. Omitted, it reaches all at once.
	Rollout *Rollout `json:"rollout,omitempty"`
	// When rendered objects count as healthy, and what waits for that.
	Health *Health `json:"health,omitempty"`
	// Values copied from rendered objects into each instance's status.outputs.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=50
	Outputs []Output `json:"outputs,omitempty"`
}

// Helm renders a chart as `helm install` would, and keeps no release.
type Helm struct {
	// The chart to render.
	Chart HelmChart `json:"chart"`
	// The release name that the chart sees. Defaults to the instance's name.
	// +kubebuilder:validation:MaxLength=53
	ReleaseName string `json:"releaseName,omitempty"`
	// The major version of Helm that renders the chart.
	// +kubebuilder:validation:Enum=v3;v4
	// +kubebuilder:default=v3
	Version string `json:"version,omitempty"`
	// A gotemplate that gives a YAML mapping, merged over the chart's values.
	ValuesTemplate string `json:"valuesTemplate,omitempty"`
	// Run, the default, runs the chart's install, upgrade, rollback and delete hooks. Skip leaves them out.
	// +kubebuilder:validation:Enum=Skip;Run
	// +kubebuilder:default=Run
	Hooks string `json:"hooks,omitempty"`
	// Changes to the chart's objects, as kustomize's patches, applied in order. Each must match an object.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Patches []Patch `json:"patches,omitempty"`
}

// Patch is one of kustomize's patches, inline.
type Patch struct {
	// A strategic merge patch or a JSON patch, as YAML or JSON.
	// +kubebuilder:validation:MinLength=1
	Patch string `json:"patch"`
	// The objects to patch. Without it, a strategic merge patch names its object itself.
	Target *PatchTarget `json:"target,omitempty"`
	// What else the patch may change.
	Options *PatchOptions `json:"options,omitempty"`
}

// PatchTarget selects the objects that match each field that it has.
type PatchTarget struct {
	// The API group, as a regular expression.
	Group string `json:"group,omitempty"`
	// The API version, as a regular expression.
	Version string `json:"version,omitempty"`
	// The kind, as a regular expression.
	Kind string `json:"kind,omitempty"`
	// The name, as a regular expression.
	Name string `json:"name,omitempty"`
	// The namespace, as a regular expression.
	Namespace string `json:"namespace,omitempty"`
	// A selector of labels, such as app=web.
	LabelSelector string `json:"labelSelector,omitempty"`
	// A selector of annotations, in the same form.
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// PatchOptions lets a strategic merge patch change what names an object.
type PatchOptions struct {
	// The patch's name replaces the object's.
	AllowNameChange bool `json:"allowNameChange,omitempty"`
	// The patch's kind replaces the object's.
	AllowKindChange bool `json:"allowKindChange,omitempty"`
}

// The values of Helm.Hooks.
const (
	HooksSkip = "Skip"
	HooksRun  = "Run"
)

// HelmChart says where a chart is.
type HelmChart struct {
	// The repository or registry that holds the chart.
	Repository ChartRepository `json:"repository"`
}

// ChartRepository names one version of a chart.
type ChartRepository struct {
	// The chart repository (http:// or https://) or OCI registry path (oci://).
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^(https?|oci)://[^/]')",message="must start with http://, https:// or oci://"
	URL string `json:"url"`
	// The chart's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// The chart's exact SemVer version. A leading "v" is allowed, a range is not.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^v?[0-9]+[.][0-9]+[.][0-9]+(-[0-9A-Za-z.-]+)?([+][0-9A-Za-z.-]+)?$')",message="must be an exact SemVer version such as 1.2.3"
	Version string `json:"version"`
	// Credentials for the repository.
	Auth *ChartAuth `json:"auth,omitempty"`
}

// ChartAuth holds the credentials for a chart repository.
type ChartAuth struct {
	// A Secret in the Template's namespace with the keys username and password,
	// token, or .dockerconfigjson.
	SecretRef *LocalReference `json:"secretRef,omitempty"`
}

// LocalReference names an object in the namespace of the one that refers to it.
type LocalReference struct {
	// The object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// ParameterType is the type that a parameter's value must have.
//
// +kubebuilder:validation:Enum=string;number;integer;bool;array;object
type ParameterType string

// The parameter types.
const (
	TypeString  ParameterType = "string"
	TypeNumber  ParameterType = "number"
	TypeInteger ParameterType = "integer"
	TypeBool    ParameterType = "bool"
	TypeArray   ParameterType = "array"
	TypeObject  ParameterType = "object"
)

// ParameterDefinition declares one parameter.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.required) && self.required && has(self.disableOverride) && self.disableOverride)",message="cannot be both required and non-overridable"
// +kubebuilder:validation:XValidation:rule="!has(self.generate) || !(has(dyn(self).value) || has(self.required) && self.required)",message="generate cannot be combined with value or required"
// +kubebuilder:validation:XValidation:rule="!has(self.valueFrom) || !(has(dyn(self).value) || has(self.generate) || has(self.required) && self.required)",message="valueFrom cannot be combined with value, generate or required"
// +kubebuilder:validation:XValidation:rule="!has(self.generate) || !has(self.type) || self.type == 'string'",message="generate needs the type string"
// +kubebuilder:validation:XValidation:rule="!has(self.schema) || has(self.type) && self.type in ['object', 'array']",message="schema needs the type object or array"
type ParameterDefinition struct {
	// The key under .parameters.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// What the parameter is for.
	Description string `json:"description,omitempty"`
	// The default, as any JSON value. Quote a fraction that is meant as a string.
	Value *apiextensionsv1.JSON `json:"value,omitempty"`
	// Read the default from the Template's namespace, and follow its changes.
	ValueFrom *ValueSource `json:"valueFrom,omitempty"`
	// Take a random value, once for each instance that does not set the parameter.
	Generate *Generate `json:"generate,omitempty"`
	// The type that the default and every override must parse as.
	Type ParameterType `json:"type,omitempty"`
	// A structural OpenAPI schema, as in a CRD, for an object or an array. Its
	// defaults fill what a value leaves out, and an unknown key is refused.
	// +kubebuilder:validation:Type=object
	Schema *apiextensionsv1.JSON `json:"schema,omitempty"`
	// Every instance must set the parameter, even when it has a default.
	Required bool `json:"required,omitempty"`
	// No instance may set the parameter.
	DisableOverride bool `json:"disableOverride,omitempty"`
	// The value is fixed at an instance's first apply, also when it is the default or comes from a source.
	Immutable bool `json:"immutable,omitempty"`
	// Earlier names, by which instances may still set the parameter.
	// +listType=set
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MinLength=1
	FormerNames []string `json:"formerNames,omitempty"`
	// Why the parameter should no longer be set, and what to do instead.
	Deprecated string `json:"deprecated,omitempty"`
	// Lets an object of the Template's kind give the parameter a source, as NAMEFrom. Required refuses a literal.
	// +kubebuilder:validation:Enum=Optional;Required
	Reference string `json:"reference,omitempty"`
	// A tenant's value may name any namespace to render into, and its source may list Namespaces.
	// Without it, a namespace that the value chooses must be the instance's own, or one that the instance created.
	AnyNamespace bool `json:"anyNamespace,omitempty"`
	// Show the value in the instance's status.resolvedParameters. A value from a
	// Secret is never shown.
	ExposeInStatus bool `json:"exposeInStatus,omitempty"`
	// The values allowed. In an array or object it applies to every scalar.
	Enum []string `json:"enum,omitempty"`
	// An RE2 expression that the whole value must match. In an array or object it
	// applies to every scalar.
	Pattern string `json:"pattern,omitempty"`
	// The smallest number allowed.
	Minimum *float64 `json:"minimum,omitempty"`
	// The largest number allowed.
	Maximum *float64 `json:"maximum,omitempty"`
}

// The values of ParameterDefinition.Reference.
const (
	ReferenceOptional = "Optional"
	ReferenceRequired = "Required"
)

// Names returns the parameter's name, and then its former ones.
func (d ParameterDefinition) Names() []string { return append([]string{d.Name}, d.FormerNames...) }

// Generate describes a random value of letters and digits.
type Generate struct {
	// How many characters it has.
	// +kubebuilder:validation:Minimum=8
	// +kubebuilder:validation:Maximum=1024
	// +kubebuilder:default=32
	// +optional
	Length int32 `json:"length,omitempty"`
}

// TargetNamespaces admits a namespace that is allowed or selected, and not denied.
type TargetNamespaces struct {
	// Namespaces by name. A deny list alone admits every other namespace, and no list admits none.
	Explicit *ExplicitNamespaces `json:"explicit,omitempty"`
	// Namespaces by label.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// ExplicitNamespaces lists namespaces by name.
type ExplicitNamespaces struct {
	// Namespaces that are admitted.
	Allow *NamespaceList `json:"allow,omitempty"`
	// Namespaces that are refused, whatever else admits them.
	Deny *NamespaceList `json:"deny,omitempty"`
}

// NamespaceList is a list of namespace names.
type NamespaceList struct {
	// Exact names, or "*" for any.
	Literal []string `json:"literal,omitempty"`
}

// SyncMode says how long, and how firmly, rendered objects follow their Template.
//
// +kubebuilder:validation:Enum=off;revert;strict
type SyncMode string

// The sync modes.
const (
	SyncOff    SyncMode = "off"
	SyncRevert SyncMode = "revert"
	SyncStrict SyncMode = "strict"
)

// SyncMode returns the mode in force. A kind that is still served after its removal from the spec keeps its default.
func (t *Template) SyncMode() SyncMode {
	switch {
	case t.Spec.Sync.Mode != "":
		return t.Spec.Sync.Mode
	case t.Spec.API != nil || t.Status.ServedKind != nil:
		return SyncRevert
	}
	return SyncOff
}

// Sync says what happens to rendered objects after they were first applied.
type Sync struct {
	// "off" freezes an instance after its first clean pass; quote it in YAML.
	// "revert" applies every change and undoes outside edits. "strict" also
	// refuses outside edits at admission. The default is "revert" for a Template
	// with api, and "off" for any other.
	Mode SyncMode `json:"mode,omitempty"`
	// Dotted paths that others may change, such as spec.containers[*].image.
	// Write \. for a dot inside a key.
	IgnoreFields []string `json:"ignoreFields,omitempty"`
	// How many objects one instance may prune within ten minutes, as a number or as a
	// percentage of its objects. More than that wait for approval.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^(100|[1-9]?[0-9])%$')",message="must be a number, or a percentage such as 20%"
	PruneLimit *intstr.IntOrString `json:"pruneLimit,omitempty"`
}

// Health says when rendered objects count as healthy, and what waits for that.
type Health struct {
	// Ready, and pruning, wait for Healthy.
	Wait bool `json:"wait,omitempty"`
	// How long objects may be progressing, and how long a deletion waits for one to
	// go, such as 90s or 1h30m. Defaults to 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s or 10m"
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// Rules that replace the built-in one for a kind.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Checks []HealthCheck `json:"checks,omitempty"`
}

// HealthCheck judges the objects of one kind with CEL expressions over `self`.
type HealthCheck struct {
	// The objects' API version.
	// +kubebuilder:validation:MinLength=1
	APIVersion string `json:"apiVersion"`
	// The objects' kind.
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// True when the object is healthy. While it is false or meets a missing field, the object is progressing.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Healthy string `json:"healthy"`
	// True when the object has failed. It is asked first.
	// +kubebuilder:validation:MaxLength=4096
	Failed string `json:"failed,omitempty"`
}

// Output copies values from rendered objects into status.outputs.
//
// +kubebuilder:validation:XValidation:rule="has(self.from) != has(self.fromAll)",message="set exactly one of from and fromAll"
// +kubebuilder:validation:XValidation:rule="!has(self.forEach) || has(self.from)",message="forEach requires from"
// +kubebuilder:validation:XValidation:rule="!has(self.forEach) || (has(self.keyTemplate) && size(self.keyTemplate) > 0)",message="forEach requires keyTemplate"
type Output struct {
	// Identifies the output in messages. It does not appear in status.outputs.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9]*$`
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Read one rendered object.
	From *OutputFrom `json:"from,omitempty"`
	// Read every rendered object of a kind.
	FromAll *OutputFromAll `json:"fromAll,omitempty"`
	// A JSONPath query in braces for an array inside the from object. Each
	// element gives one entry.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule=`self.matches('^[{]([^{}"]|"[^"]*")+[}]$')`,message="must be one JSONPath query wrapped in {...}"
	ForEach string `json:"forEach,omitempty"`
	// A JSONPath template for the inner key of each entry. Defaults to the
	// object's name, or to NAMESPACE/NAME for fromAll on a namespaced kind. With
	// forEach it sees the element and {.__index}.
	KeyTemplate string `json:"keyTemplate,omitempty"`
	// The values to copy.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=50
	Fields []OutputField `json:"fields"`
}

// OutputFrom selects one rendered object.
//
// +kubebuilder:validation:XValidation:rule="self.kind != 'Secret'",message="a Secret may not be an output source"
type OutputFrom struct {
	// The object's API version.
	// +kubebuilder:validation:MinLength=1
	APIVersion string `json:"apiVersion"`
	// The object's kind. Secret is refused.
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// The object's name, as a JSONPath template over .parameters and .instance.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// The object's namespace, as a JSONPath template. Defaults to the instance's.
	Namespace string `json:"namespace,omitempty"`
}

// OutputFromAll selects every rendered object of a kind.
//
// +kubebuilder:validation:XValidation:rule="self.kind != 'Secret'",message="a Secret may not be an output source"
type OutputFromAll struct {
	// The objects' API version.
	// +kubebuilder:validation:MinLength=1
	APIVersion string `json:"apiVersion"`
	// The objects' kind. Secret is refused.
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// Only objects in this namespace, as a JSONPath template. Defaults to all.
	Namespace string `json:"namespace,omitempty"`
}

// OutputField is one value to copy.
//
// +kubebuilder:validation:XValidation:rule="has(self.jsonPath) != has(self.template)",message="set exactly one of jsonPath and template"
type OutputField struct {
	// The outer key under status.outputs, unique across all outputs.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9]*$`
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// A JSONPath query in braces. Arrays, objects and the matches of a list query
	// are stored as JSON.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule=`self.matches('^[{]([^{}"]|"[^"]*")+[}]$')`,message="must be one JSONPath query wrapped in {...}"
	JSONPath string `json:"jsonPath,omitempty"`
	// Text with JSONPath queries in braces, such as {.metadata.name}:{.spec.ports[0].port}.
	// It has no value until each query has one.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Template string `json:"template,omitempty"`
	// The type that the value must have. In the status of the Template's kind it has that type, and
	// defaults to a string. With any type but array, the only match of a list query is given without the list.
	Type ParameterType `json:"type,omitempty"`
	// What the value is for.
	Description string `json:"description,omitempty"`
	// Stands in when the object exists and the query matches nothing.
	Default *string `json:"default,omitempty"`
}

// TemplateStatus is the result of validating a Template, and how its instances are doing.
type TemplateStatus struct {
	// The generation that was validated.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Valid, Invalid for a fault in the spec, or Error for a chart that cannot be
	// pulled or rendered, or a platform value that cannot be read.
	Phase string `json:"phase,omitempty"`
	// Ready, Valid, ParametersValid, DryRunRendered, SourceAccessible,
	// EnforcementActive, KindServed, Deleting, RolledOut, Reconciling and Stalled.
	// +listType=atomic
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// A digest of gotemplate, helm, parameters, outputs and health, and of the chart's archive once its version has been pushed again.
	Revision string `json:"revision,omitempty"`
	// The archives of the chart versions that are in use, and of the last few that were.
	// +listType=atomic
	Charts []PulledChart `json:"charts,omitempty"`
	// The sync.mode in force, also where the spec leaves it to its default.
	SyncMode SyncMode `json:"syncMode,omitempty"`
	// The kind whose objects are the Template's instances.
	ServedKind *ServedKind `json:"servedKind,omitempty"`
	// The Template's instances, counted.
	Instances *InstanceCounts `json:"instances,omitempty"`
	// The instances that still use each former name of a parameter.
	// +listType=atomic
	FormerNames []FormerNameUse `json:"formerNames,omitempty"`
	// The defaults that instances have been applied with, for a parameter that is or becomes immutable.
	// +listType=atomic
	Defaults []AppliedDefaults `json:"defaults,omitempty"`
	// How far the revision has come, with spec.rollout.
	Rollout *RolloutStatus `json:"rollout,omitempty"`
}

// FormerNameUse counts the instances that set a parameter by one of its former names.
type FormerNameUse struct {
	// The former name.
	Name string `json:"name"`
	// The parameter's name today.
	Parameter string `json:"parameter"`
	// How many instances use it. At 0 it can be removed.
	// +optional
	Instances int32 `json:"instances"`
	// A few of them, as NAMESPACE/NAME.
	// +listType=atomic
	Examples []string `json:"examples,omitempty"`
}

// AppliedDefaults are the defaults that some versions of a Template share.
type AppliedDefaults struct {
	// An opaque digest of each version.
	// +listType=atomic
	Versions []string `json:"versions"`
	// The defaults by parameter. Its form is not promised.
	Values string `json:"values"`
}

// PulledChart is what was pulled under one version of a chart.
type PulledChart struct {
	// An opaque digest of the repository's URL.
	Repository string `json:"repository"`
	// The chart's name.
	Name string `json:"name"`
	// The chart's version.
	Version string `json:"version"`
	// The SHA-256 digest of the archive at the first pull.
	FirstDigest string `json:"firstDigest"`
	// The same at the latest pull. It differs if the version has been pushed again.
	Digest string `json:"digest"`
}
