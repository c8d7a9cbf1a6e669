package api

import "k8s.io/apimachinery/pkg/runtime/schema"

// Marks of the CRD and the roles that serve a Template as a kind.
const (
	LabelServedKind = Group + "/served-kind"
	// AnnotationTemplate holds the Template's NAMESPACE/NAME.
	AnnotationTemplate = Group + "/template"
)

// OwnField is the field in the spec and in the status of a served kind that holds what is templet's, and not the offering's.
const OwnField = "templet"

// API names the kind that a Template is served as. Group, kind, version and plural cannot change while it has objects.
type API struct {
	// The API group, such as platform.example.com.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Group string `json:"group"`
	// The kind, such as Database.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`
	// The API version. Defaults to v1.
	// +kubebuilder:validation:MaxLength=63
	Version string `json:"version,omitempty"`
	// The resource's name. Defaults to the English plural of the kind, in lower case.
	// +kubebuilder:validation:MaxLength=63
	Plural string `json:"plural,omitempty"`
	// Short names for kubectl.
	// +listType=set
	ShortNames []string `json:"shortNames,omitempty"`
	// What kubectl get shows, before the phase and the age.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Columns []Column `json:"columns,omitempty"`
	// The kind's roles join Kubernetes' view, edit and admin. Defaults to true.
	AggregateRoles *bool `json:"aggregateRoles,omitempty"`
}

// Column is one column of kubectl get.
//
// +kubebuilder:validation:XValidation:rule="has(self.parameter) != has(self.output)",message="set exactly one of parameter and output"
type Column struct {
	// The heading.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Shows the value that a parameter has resolved to, as with exposeInStatus.
	Parameter string `json:"parameter,omitempty"`
	// Shows an output field.
	Output string `json:"output,omitempty"`
}

// ServedKind is a kind that has been served for a Template.
type ServedKind struct {
	// The API group.
	Group string `json:"group"`
	// The API version.
	Version string `json:"version"`
	// The kind.
	Kind string `json:"kind"`
	// The resource's name.
	Plural string `json:"plural"`
}

// GVK returns the kind as objects name it.
func (k ServedKind) GVK() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: k.Group, Version: k.Version, Kind: k.Kind}
}

// QualifiedName returns KIND.GROUP, by which a key or a message names the kind.
func (k ServedKind) QualifiedName() string { return k.GVK().GroupKind().String() }

// Resource returns the kind as requests name it.
func (k ServedKind) Resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.Group, Version: k.Version, Resource: k.Plural}
}

// DefinitionName returns the name of the kind's CRD.
func (k ServedKind) DefinitionName() string { return k.Plural + "." + k.Group }

// OutputForm says how an output stands in the status of a served kind, as a field of its own.
type OutputForm struct {
	Field string
	// Bare is set for one value without a map around it. Typed is set when the values are not strings.
	Bare, Typed bool
}

// IsInstance reports whether an object that a server has given is an instance. One of a served kind shows that in its status, if only by the CRD's default.
func IsInstance(content map[string]any) bool {
	status, _ := content["status"].(map[string]any)
	_, hasOwnField := status[OwnField].(map[string]any)
	return hasOwnField || content["kind"] == KindInstance && content["apiVersion"] == GroupVersion
}

// IsOfServedKind reports whether the instance is an object of its Template's own kind.
func (i *TemplateInstance) IsOfServedKind() bool {
	group := i.GroupVersionKind().Group
	return group != "" && group != Group
}

// Resource returns the resource that the instance is stored under.
func (i *TemplateInstance) Resource() schema.GroupVersionResource {
	if i.IsOfServedKind() {
		return i.GroupVersionKind().GroupVersion().WithResource(i.Plural)
	}
	return schema.GroupVersionResource{Group: Group, Version: Version, Resource: ResourceInstances}
}
