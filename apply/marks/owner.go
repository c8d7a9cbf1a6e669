package marks

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// Owner is an instance, as its objects name it.
type Owner struct {
	object.Key
	UID types.UID
	// StrictMark is empty unless the instance's Template is strict.
	StrictMark string
}

// OwnerOf returns the Owner that an instance is.
func OwnerOf(instance *api.TemplateInstance, strictMark string) Owner {
	return Owner{Key: object.KeyOf(instance), UID: instance.UID, StrictMark: strictMark}
}

// Ref is the value of api.AnnotationInstanceRef.
func (o Owner) Ref() string { return o.String() }

// Selector matches the objects of every instance that has had this key.
func (o Owner) Selector() string {
	kind := "!" + api.LabelInstanceKind
	if o.Kind != "" {
		kind = api.LabelInstanceKind + "=" + labelValue(o.Kind)
	}
	return api.LabelInstanceNamespace + "=" + o.Namespace + "," + api.LabelInstanceName + "=" + labelValue(o.Name) + "," + kind
}

// labelled is the key as labels hold it, where a long name is shortened.
func (o Owner) labelled() object.Key {
	return object.Key{Kind: labelValue(o.Kind), Namespace: o.Namespace, Name: labelValue(o.Name)}
}

// MarkedByPredecessor reports whether an object carries the marks of an earlier
// instance of this key, as it does after a restore. The vendor's
// objects have the labels only.
func (o Owner) MarkedByPredecessor(instanceUID types.UID, marks object.Marks) bool {
	labelledByAnother := instanceUID != "" && instanceUID != o.UID
	annotationAgrees := marks.InstanceRef == "" || marks.InstanceRef == o.Ref()
	return labelledByAnother && annotationAgrees && marks.LabelledRef == o.labelled().String()
}
