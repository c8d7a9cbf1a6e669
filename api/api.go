// Package api holds the types, marks and condition names of the
// templates.v2.stakater.com/v2alpha1 API.
//
// +groupName=templates.v2.stakater.com
// +versionName=v2alpha1
package api

// The API's group, version, kinds and resources.
const (
	Group        = "templates.v2.stakater.com"
	Version      = "v2alpha1"
	GroupVersion = Group + "/" + Version

	KindTemplate = "Template"
	KindInstance = "TemplateInstance"

	ResourceTemplates = "templates"
	ResourceInstances = "templateinstances"
)

// FieldManager owns the fields of every rendered object.
const FieldManager = "template-operator"

// Marks that every rendered object carries.
const (
	LabelInstance          = Group + "/instance"
	LabelInstanceName      = Group + "/instance-name"
	LabelInstanceNamespace = Group + "/instance-namespace"
	LabelInstanceUID       = Group + "/instance-uid"
	// LabelInstanceKind is left out for a TemplateInstance.
	LabelInstanceKind = Group + "/instance-kind"
	// AnnotationInstanceRef holds [KIND.GROUP/]NAMESPACE/NAME. Set beforehand, it hands an
	// existing object to that instance.
	AnnotationInstanceRef = Group + "/instance-ref"
)

// Marks that only some rendered objects carry.
const (
	// AnnotationAdopted is on an object that existed before its instance did.
	AnnotationAdopted = Group + "/adopted"
	// LabelStrict names the strict Template whose rules guard the object.
	LabelStrict = Group + "/strict"
	// AnnotationStrictObject names the object that LabelStrict was put on, or the child instance
	// that the marks were put on, so that a copy of them locks nothing else.
	AnnotationStrictObject = Group + "/strict-object"
	// AnnotationInstanceResource is on a child whose parent is of a served kind. It holds that kind's PLURAL.GROUP,
	// without which an admission policy cannot ask who may edit the parent.
	AnnotationInstanceResource = Group + "/instance-resource"
)

// AnnotationDeletionPolicy decides what happens to an object that is no longer
// rendered. Its values are PolicyDelete and PolicyOrphan.
const (
	AnnotationDeletionPolicy = Group + "/deletion-policy"

	PolicyDelete = "Delete"
	PolicyOrphan = "Orphan"
)

// AnnotationStep holds an integer. An object is applied once those of the lower steps are healthy.
const AnnotationStep = Group + "/step"

// AnnotationOnImmutable, with the value OnImmutableRecreate, lets the controller
// delete and create a rendered object when only an immutable field keeps it from being updated.
const (
	AnnotationOnImmutable = Group + "/on-immutable"

	OnImmutableRecreate = "Recreate"
)

// Finalizers on the API's own kinds.
const (
	FinalizerInstance = Group + "/template-instance"
	FinalizerTemplate = Group + "/finalizer"
)
