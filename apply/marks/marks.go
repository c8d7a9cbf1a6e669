// Package marks writes and judges the labels and annotations that tie a
// rendered object to its instance.
package marks

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// LabelKeys lists the labels that are marks.
func LabelKeys() []string {
	return []string{api.LabelInstance, api.LabelInstanceName, api.LabelInstanceNamespace, api.LabelInstanceKind, api.LabelInstanceUID, api.LabelStrict}
}

// AnnotationKeys lists the annotations that are marks of an instance's own object.
func AnnotationKeys() []string {
	return []string{api.AnnotationInstanceRef, api.AnnotationAdopted, api.AnnotationStrictObject, api.AnnotationInstanceResource, object.AnnotationJobTTL}
}

// Strict returns the value of api.LabelStrict on the objects of a Template, or
// "" when it is not strict.
func Strict(template *api.Template) string {
	if template.Spec.Sync.Mode != api.SyncStrict {
		return ""
	}
	return shortHash(template.Namespace+"/"+template.Name, 24)
}

// Decode turns a rendered object into the body of a request. It drops what
// belongs to the server, because a template may hold an exported object.
func Decode(rendered object.Rendered) (*unstructured.Unstructured, error) {
	content, err := jsonvalue.Decode(rendered.JSON)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", rendered.Ref, err)
	}
	u := &unstructured.Unstructured{Object: content.(map[string]any)}
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "managedFields", "selfLink"} {
		unstructured.RemoveNestedField(u.Object, "metadata", field)
	}
	u.SetNamespace(rendered.Namespace)
	return u, nil
}

// Owner is an instance, as its objects name it.
type Owner struct {
	object.Key
	UID types.UID
	// StrictMark is empty unless the instance's Template is strict.
	StrictMark string
	// Resource is PLURAL.GROUP for an instance of a served kind.
	Resource string
	// Kinds tell which of its objects are child instances.
	Kinds object.InstanceKinds
}

// OwnerOf returns the Owner that an instance is.
func OwnerOf(instance *api.TemplateInstance, strictMark string) Owner {
	owner := Owner{Key: object.KeyOf(instance), UID: instance.UID, StrictMark: strictMark}
	if instance.IsOfServedKind() {
		owner.Resource = instance.Resource().GroupResource().String()
	}
	return owner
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

// For returns the marks that one of the owner's objects must carry.
func (o Owner) For(u *unstructured.Unstructured, adopted bool) (labels, annotations map[string]string) {
	name := labelValue(o.Name)
	labels = map[string]string{
		api.LabelInstance: name, api.LabelInstanceName: name,
		api.LabelInstanceNamespace: o.Namespace, api.LabelInstanceUID: string(o.UID),
	}
	annotations = map[string]string{api.AnnotationInstanceRef: o.Ref()}
	if o.Kind != "" {
		labels[api.LabelInstanceKind] = labelValue(o.Kind)
	}
	if o.StrictMark != "" {
		labels[api.LabelStrict] = o.StrictMark
	}
	isChild := o.Kinds.IsInstance(object.RefTo(u).ID())
	if isChild && o.Resource != "" {
		annotations[api.AnnotationInstanceResource] = o.Resource
	}
	// By this an admission policy tells the object that it guards from a copy.
	if o.StrictMark != "" || isChild {
		annotations[api.AnnotationStrictObject] = u.GetKind() + "/" + u.GetNamespace() + "/" + u.GetName()
	}
	if adopted {
		annotations[api.AnnotationAdopted] = "true"
	}
	return labels, annotations
}

// Mark puts the owner's marks on an object, in place of any that the template rendered.
func (o Owner) Mark(u *unstructured.Unstructured, adopted bool) {
	labels, annotations := o.For(u, adopted)
	u.SetLabels(replace(u.GetLabels(), LabelKeys(), labels))
	u.SetAnnotations(replace(u.GetAnnotations(), append(AnnotationKeys(), object.AnnotationReleasedFrom), annotations))
}

func replace(rendered map[string]string, reserved []string, marks map[string]string) map[string]string {
	for _, key := range reserved {
		delete(rendered, key)
	}
	maps.Copy(marks, rendered)
	return marks
}

func labelValue(name string) string {
	const hashLength = 10
	if len(name) <= validation.LabelValueMaxLength {
		return name
	}
	return strings.TrimRight(name[:validation.LabelValueMaxLength-hashLength-1], ".-") + "-" + shortHash(name, hashLength)
}

func shortHash(text string, length int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])[:length]
}
