package marks

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// Owner is an instance, as its objects name it.
type Owner struct {
	Namespace, Name string
	UID             types.UID
	// StrictMark is empty unless the instance's Template is strict.
	StrictMark string
}

// OwnerOf returns the Owner that an instance is.
func OwnerOf(instance *api.TemplateInstance, strictMark string) Owner {
	return Owner{Namespace: instance.Namespace, Name: instance.Name, UID: instance.UID, StrictMark: strictMark}
}

// Ref is the value of api.AnnotationInstanceRef.
func (o Owner) Ref() string { return o.Namespace + "/" + o.Name }

// Selector matches the objects of every instance that has had this namespace and name.
func (o Owner) Selector() string {
	return api.LabelInstanceNamespace + "=" + o.Namespace + "," + api.LabelInstanceName + "=" + labelValue(o.Name)
}

// MarkedByPredecessor reports whether an object carries the marks of an earlier
// instance of this namespace and name, as it does after a restore. The vendor's
// objects have the labels only.
func (o Owner) MarkedByPredecessor(instanceUID types.UID, marks object.Marks) bool {
	return instanceUID != "" && instanceUID != o.UID && marks.LabelledRef == o.Namespace+"/"+labelValue(o.Name) &&
		(marks.InstanceRef == "" || marks.InstanceRef == o.Ref())
}
