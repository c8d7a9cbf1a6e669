package api

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TemplateInstance renders a Template with its own parameters, and shows the
// runtime values of the rendered objects in status.outputs.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=tpli,categories=templet
// +kubebuilder:selectablefield:JSONPath=`.spec.templateRef.name`
// +kubebuilder:selectablefield:JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Healthy,type=string,JSONPath=`.status.conditions[?(@.type=="Healthy")].status`
// +kubebuilder:printcolumn:name=Template,type=string,JSONPath=`.spec.templateRef.name`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Revision,type=string,priority=1,JSONPath=`.status.appliedRevision`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type TemplateInstance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The Template to render, and the parameters to render it with.
	Spec InstanceSpec `json:"spec"`
	// What was rendered, and its outputs. Only the controller writes it.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	// +structType=atomic
	Status InstanceStatus `json:"status,omitzero"`

	// Plural is set for an object of a served kind, which is decoded into this type and keeps its own TypeMeta.
	Plural string `json:"-"`
}

// InstanceSpec names a Template and the parameters to render it with.
type InstanceSpec struct {
	// The Template to render.
	TemplateRef TemplateReference `json:"templateRef"`
	// A ServiceAccount of this namespace. Every valueFrom source is read as it.
	ServiceAccountRef *LocalReference `json:"serviceAccountRef,omitempty"`
	// Stop applying and repairing. Outputs stay live.
	Suspend bool `json:"suspend,omitempty"`
	// Orphan releases every rendered object, instead of deleting it, when the
	// instance is deleted. Pruning is not affected.
	// +kubebuilder:validation:Enum=Delete;Orphan
	DeletionPolicy string `json:"deletionPolicy,omitempty"`
	// Instances of this namespace that must be Ready and Healthy before the first apply. One that is
	// deleted keeps its objects while this instance names it.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	DependsOn []Dependency `json:"dependsOn,omitempty"`
	// Overrides for the Template's parameters.
	// +listType=map
	// +listMapKey=name
	Parameters []Parameter `json:"parameters,omitempty"`
}

// Dependency names an instance in the namespace of the one that needs it.
type Dependency struct {
	// The instance's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// The API version of its kind, such as platform.example.com/v1. Only its group counts. Without it, the kind may be of any group.
	// +kubebuilder:validation:MaxLength=317
	APIVersion string `json:"apiVersion,omitempty"`
	// Its kind. Defaults to TemplateInstance.
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind,omitempty"`
}

// TemplateReference names a Template.
type TemplateReference struct {
	// The Template's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// The Template's namespace. Defaults to the instance's.
	Namespace string `json:"namespace,omitempty"`
}

// CEL does not declare a field without a type, so the rule reaches value through dyn.

// Parameter overrides one of the Template's parameters.
//
// +kubebuilder:validation:XValidation:rule="has(dyn(self).value) != has(self.valueFrom)",message="set exactly one of value and valueFrom"
// +kubebuilder:validation:XValidation:rule="!has(self.defaultValue) || has(self.valueFrom)",message="defaultValue requires valueFrom"
type Parameter struct {
	// A parameter that the Template declares.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// A string, list or map. A number or boolean may go unquoted only where the
	// parameter's type is number or bool.
	Value *apiextensionsv1.JSON `json:"value,omitempty"`
	// Read the value from the cluster, and follow its changes.
	ValueFrom *ValueSource `json:"valueFrom,omitempty"`
	// Used, unless empty, when the valueFrom source is missing or may not be read.
	// Once the source has been read, it covers neither a missing Secret nor a denied read.
	DefaultValue string `json:"defaultValue,omitempty"`
}

// ValueSource is where a parameter's value is read.
//
// +kubebuilder:validation:XValidation:rule="(has(self.secretKeyRef) ? 1 : 0) + (has(self.configMapKeyRef) ? 1 : 0) + (has(self.objectFieldRef) ? 1 : 0) == 1",message="set exactly one of secretKeyRef, configMapKeyRef and objectFieldRef"
type ValueSource struct {
	// A key of a Secret, decoded.
	SecretKeyRef *KeyReference `json:"secretKeyRef,omitempty"`
	// A key of a ConfigMap.
	ConfigMapKeyRef *KeyReference `json:"configMapKeyRef,omitempty"`
	// A field of one object, or of a list of objects.
	ObjectFieldRef *ObjectFieldReference `json:"objectFieldRef,omitempty"`
}

// KeyReference names one key of a Secret or ConfigMap.
type KeyReference struct {
	// The object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// The key to read.
	// +kubebuilder:validation:MinLength=1
	Key string `json:"key"`
	// The object's namespace. Defaults to that of the instance or Template that names it.
	Namespace string `json:"namespace,omitempty"`
}

// ObjectFieldReference selects a field of one object, or of a list of objects.
//
// +kubebuilder:validation:XValidation:rule="!has(self.namespaceSelector) || !(has(self.name) || has(self.__namespace__))",message="namespaceSelector cannot be combined with name or namespace"
type ObjectFieldReference struct {
	// The source's API version.
	// +kubebuilder:validation:MinLength=1
	APIVersion string `json:"apiVersion"`
	// The source's kind.
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// The object's name. Without it the path runs over {items: [...]}, and the
	// result is always a list.
	Name string `json:"name,omitempty"`
	// The namespace to read. With a name it defaults to that of the instance or Template, and
	// without one to the whole cluster.
	Namespace string `json:"namespace,omitempty"`
	// List objects in the live namespaces that match.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// A JSONPath query without braces, such as .spec.clusterIP.
	// +kubebuilder:validation:XValidation:rule="self.startsWith('.')",message="must start with a dot"
	JSONPath string `json:"jsonPath"`
}

// InstanceStatus is what an instance rendered, and its outputs.
type InstanceStatus struct {
	// The generation that the conditions describe. It is -1 until the controller has seen the instance.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Ready, Progressing or Failed. It never depends on outputs.
	Phase string `json:"phase,omitempty"`
	// One condition for each check, Healthy, and Ready, which copies the first failure. Stalled is
	// there while the instance has failed.
	// +listType=atomic
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// The Template in use.
	ResolvedTemplateRef *ResolvedTemplate `json:"resolvedTemplateRef,omitempty"`
	// Where each parameter came from.
	// +listType=atomic
	ResolvedParameters []ResolvedParameter `json:"resolvedParameters,omitempty"`
	// The inventory. An object is listed before it is created, and until its
	// delete is accepted or, if other objects wait for it, until it is gone.
	// +listType=atomic
	RenderedResources []RenderedResource `json:"renderedResources,omitempty"`
	// How many rendered objects were left out because their namespace is terminating.
	SkippedResources int32 `json:"skippedResources,omitempty"`
	// The kinds in the inventory, as GROUP/VERSION/KIND.
	// +listType=atomic
	TrackedGVKs []string `json:"trackedGVKs,omitempty"`
	// The first 100 namespaces that a namespaceSelector matched.
	// +listType=atomic
	MatchedNamespaces []string `json:"matchedNamespaces,omitempty"`
	// Runtime values of the rendered objects, by field name and then by key.
	// +mapType=atomic
	Outputs map[string]map[string]string `json:"outputs,omitempty"`
	// OutputForms is only for an object of a served kind, whose status shows it and does not store it.
	OutputForms []OutputForm `json:"-"`
	// When the outputs last changed.
	OutputsObservedAt *metav1.Time `json:"outputsObservedAt,omitempty"`
	// What each templated source name or namespace in the outputs resolved to.
	// +mapType=atomic
	OutputSources map[string]string `json:"outputSources,omitempty"`
	// Where the objects that outputs read hold a Secret's value. Its form is not promised.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +structType=atomic
	SecretFields *SecretFields `json:"secretFields,omitempty"`
	// When the first fully clean pass ended.
	FirstAppliedAt *metav1.Time `json:"firstAppliedAt,omitempty"`
	// An opaque digest of what the inventory was rendered from.
	InputsDigest string `json:"inputsDigest,omitempty"`
	// The Template's sync.ignoreFields when the inventory was last brought up to date.
	// +listType=atomic
	IgnoredFields []string `json:"ignoredFields,omitempty"`
	// The outputs that the last render read.
	// +listType=atomic
	LiveValues []LiveValue `json:"liveValues,omitempty"`
	// The parameters for which a value has been generated and stored.
	// +listType=atomic
	Generated []string `json:"generated,omitempty"`
	// Where the random values and lookups of the last render are recorded.
	Recording *Recording `json:"recording,omitempty"`
	// The answer to the last request of `templet rotate`.
	Rotation *RotationStatus `json:"rotation,omitempty"`
	// The controller's namespace holds the old versions of objects whose change is under way.
	StoresOldVersions bool `json:"storesOldVersions,omitempty"`
	// An object has been released, so the generated and random values outlive the instance too.
	KeepsGenerated bool `json:"keepsGenerated,omitempty"`
	// A claim has been left behind, so those values do, and any Secret that may have the only copy of one.
	ClaimsSurvive bool `json:"claimsSurvive,omitempty"`
	// An opaque digest of the spec and the Template as they were last applied.
	AppliedSpec string `json:"appliedSpec,omitempty"`
	// What tells whether an immutable parameter has the value that was applied. It shows no value, and its form is not promised.
	AppliedValues string `json:"appliedValues,omitempty"`
	// An opaque digest of each deprecation that an Event has announced.
	// +listType=atomic
	Deprecations []string `json:"deprecations,omitempty"`
	// What an instance has yet to apply, or is to ignore, while its Template's sync.mode is off.
	Freeze *Freeze `json:"freeze,omitempty"`
	// The version of templet's rules of rendering that the objects were last compared with.
	RenderRules int32 `json:"renderRules,omitempty"`
	// What those rules would change in the objects. It waits for the next change of inputs.
	Withheld string `json:"withheld,omitempty"`
	// The Template's health.timeout, for a deletion that outlasts the Template.
	HealthTimeout *metav1.Duration `json:"healthTimeout,omitempty"`
	// The instance was deleted with --cascade=orphan, or with its CRD, so its objects are released.
	Orphaning bool `json:"orphaning,omitempty"`
	// The deletion has had to wait for instances that depend on this one.
	DeletionWait *DeletionWait `json:"deletionWait,omitempty"`
	// The namespace of the instance that has rendered this one, through any others, unless it is this one's own.
	OrderedFrom string `json:"orderedFrom,omitempty"`
	// The instance came from a backup without its status, so the objects of its earlier self are taken back.
	Restored bool `json:"restored,omitempty"`
	// The instance of another kind that this one has taken over from.
	Conversion *Conversion `json:"conversion,omitempty"`
	// What the first install of a chart has found of an earlier one, until the upgrade
	// has begun: Same if that had the same inputs, or else Other.
	Predecessor string `json:"predecessor,omitempty"`
	// The chart's last install, upgrade or rollback, and how far its hooks have come.
	Hooks *HookStatus `json:"hooks,omitempty"`
	// A render has looked up a Secret, so messages that could quote it are left out.
	LookedUpSecret bool `json:"lookedUpSecret,omitempty"`
	// The revision of the Template that was last applied in full.
	AppliedRevision string `json:"appliedRevision,omitempty"`
	// The instance's part in the last rollout that reached it.
	Turn *Turn `json:"turn,omitempty"`
	// The revision whose plan was approved while the instance was suspended. That is no consent to its deletions.
	PassedOver string `json:"passedOver,omitempty"`
	// The render is empty because of an edit of the instance itself, so its objects are pruned.
	EmptiedByEdit bool `json:"emptiedByEdit,omitempty"`
	// The deletions that wait for approval, because they would lose data or are past the prune limit.
	HeldPrune *HeldPrune `json:"heldPrune,omitempty"`
	// The deletions that count against the prune limit.
	// +listType=atomic
	RecentPrunes []RecentPrune `json:"recentPrunes,omitempty"`
}

// DeletionWait is a deletion's wait for dependants.
type DeletionWait struct {
	// When the last of them went. The timeouts of the deletion count from here.
	EndedAt *metav1.Time `json:"endedAt,omitempty"`
}

// SecretFields lets outputs be withheld without a render. Only an instance with outputs and Secret values has it.
type SecretFields struct {
	// The kinds that have been traced. Their other fields hold no Secret's value.
	Kinds []string `json:"kinds,omitempty"`
	// The fields that hold one.
	Fields []SecretField `json:"fields,omitempty"`
}

// SecretField is a field that a Secret's value has reached.
type SecretField struct {
	// The object's kind and name, and its namespace unless that is the instance's.
	Object string `json:"object"`
	// The way to the field.
	Path string `json:"path,omitempty"`
	// How many bytes of the template's own text stand before the value.
	Prefix int32 `json:"prefix,omitempty"`
	// How many stand after it.
	Suffix int32 `json:"suffix,omitempty"`
	// No render has shown this object's fields yet.
	Untraced bool `json:"untraced,omitempty"`
}

// Freeze is what thaws a frozen instance, beyond what its appliedSpec shows.
type Freeze struct {
	// An edit, or a source that has arrived, is being applied.
	Thawed bool `json:"thawed,omitempty"`
	// An opaque digest of a spec whose edit an older version of templet has ignored.
	IgnoredSpec string `json:"ignoredSpec,omitempty"`
	// The parameters whose source such a version may have ignored.
	// +listType=atomic
	IgnoredSources []string `json:"ignoredSources,omitempty"`
}

// The values of status.predecessor.
const (
	PredecessorSame  = "Same"
	PredecessorOther = "Other"
)

// HookStatus is the install, upgrade or rollback that the inputs last started.
type HookStatus struct {
	// What the chart sees as .Release.Revision, except in a rollback. It grows with each change of inputs after the install.
	Revision int32 `json:"revision"`
	// What the chart sees as .Release.IsUpgrade, except in a rollback.
	Upgrade bool `json:"upgrade,omitempty"`
	// The instance has gone back to the stable release, and the chart sees that one.
	Rollback bool `json:"rollback,omitempty"`
	// The release that a rollout has taken the instance away from.
	Stable *StableRelease `json:"stable,omitempty"`
	// This follows an install whose post-install hooks did not finish, so it ends with those.
	FinishesInstall bool `json:"finishesInstall,omitempty"`
	// The event whose hooks have yet to finish, such as pre-upgrade.
	Event string `json:"event,omitempty"`
	// The chart has delete hooks that have yet to run.
	OnDelete bool `json:"onDelete,omitempty"`
}

// StableRelease is an instance's last release on its Template's stable revision.
type StableRelease struct {
	// The Template's revision.
	TemplateRevision string `json:"templateRevision"`
	// What the chart saw as .Release.Revision.
	Revision int32 `json:"revision"`
	// What the chart saw as .Release.IsUpgrade.
	Upgrade bool `json:"upgrade,omitempty"`
}

// LiveValue is one output as a render read it.
type LiveValue struct {
	// The output's field.
	Field string `json:"field"`
	// The key under that field.
	Key string `json:"key"`
	// The value that was read.
	Value string `json:"value,omitempty"`
	// There was no value yet, so the render paused.
	Missing bool `json:"missing,omitempty"`
}

// ResolvedTemplate identifies the Template that an instance uses.
type ResolvedTemplate struct {
	// The Template's name.
	Name string `json:"name,omitempty"`
	// The Template's namespace.
	Namespace string `json:"namespace,omitempty"`
	// The Template's generation when the instance last looked at it. It stays while the instance waits for its turn.
	Generation int64 `json:"generation,omitempty"`
}

// ResolvedParameter says where a parameter's value came from.
type ResolvedParameter struct {
	// The parameter's name.
	Name string `json:"name"`
	// The value as a string, with exposeInStatus. Lists and maps are JSON.
	Value *apiextensionsv1.JSON `json:"value,omitempty"`
	// The source that the instance names.
	ValueFrom *ValueSource `json:"valueFrom,omitempty"`
	// The source gave no value, so defaultValue was used.
	UsedDefault bool `json:"usedDefault,omitempty"`
	// Why defaultValue was used: AccessDenied, SourceNotFound or ResolutionFailed.
	FallbackReason string `json:"fallbackReason,omitempty"`
}

// RenderedResource is one entry of the inventory.
type RenderedResource struct {
	// The API version that the object was rendered in.
	APIVersion string `json:"apiVersion"`
	// The object's kind.
	Kind string `json:"kind"`
	// The object's name.
	Name string `json:"name"`
	// The object's namespace, unless it is cluster-scoped.
	Namespace string `json:"namespace,omitempty"`
	// The object's generation after the last apply.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Failed when the last attempt to apply or delete it failed.
	Status string `json:"status,omitempty"`
	// The object is released instead of deleted, unless its policy says Delete.
	Adopted bool `json:"adopted,omitempty"`
	// An opaque digest of the last apply.
	Digest string `json:"digest,omitempty"`
}

// Recording says where to find what would repeat a render. It is empty if there is nothing to record.
type Recording struct {
	// The time, and the values that land only in labels, annotations or a Job's name. Its form is not promised.
	Passing string `json:"passing,omitempty"`
	// It changes when a lasting value does, and tells nothing about any.
	Fingerprint string `json:"fingerprint,omitempty"`
	// The instance's Secret of generated values holds a part.
	InNamespace bool `json:"inNamespace,omitempty"`
	// A Secret in the controller's namespace holds a part.
	InController bool `json:"inController,omitempty"`
	// What the lookups found is recorded.
	Lookups bool `json:"lookups,omitempty"`
}

// RotationStatus is how a rotation has ended.
type RotationStatus struct {
	// The first word of the annotation templates.v2.stakater.com/rotate.
	ID string `json:"id"`
	// Why nothing was rotated. Without it, the new value has been applied.
	Refusal string `json:"refusal,omitempty"`
}
