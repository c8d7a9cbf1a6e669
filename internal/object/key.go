package object

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
)

// Key names an instance or a Template.
type Key struct {
	// Kind is KIND.GROUP for an instance of an offering's own kind. It is empty for a TemplateInstance and a Template.
	Kind            string
	Namespace, Name string
}

// Keyed is an instance or a Template.
type Keyed interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// KeyOf returns the key of an instance or a Template.
func KeyOf(keyed Keyed) Key {
	kind := keyed.GetObjectKind().GroupVersionKind()
	return ID{Group: kind.Group, Kind: kind.Kind, Namespace: keyed.GetNamespace(), Name: keyed.GetName()}.Key()
}

// String gives NAMESPACE/NAME, or KIND.GROUP/NAMESPACE/NAME. Marks store this form.
func (k Key) String() string {
	if k.Kind == "" {
		return k.Namespace + "/" + k.Name
	}
	return k.Kind + "/" + k.Namespace + "/" + k.Name
}

// NamespacedName leaves out the kind.
func (k Key) NamespacedName() types.NamespacedName {
	return types.NamespacedName{Namespace: k.Namespace, Name: k.Name}
}

// ParseKey reverses String. Any other text gives a key that no instance has.
func ParseKey(text string) Key {
	first, rest, _ := strings.Cut(text, "/")
	if namespace, name, hasKind := strings.Cut(rest, "/"); hasKind && first != "" {
		return Key{Kind: first, Namespace: namespace, Name: name}
	}
	return Key{Namespace: first, Name: rest}
}

// Key returns the key of the instance or the Template that has this ID.
func (id ID) Key() Key {
	key := Key{Namespace: id.Namespace, Name: id.Name}
	if id.Group != "" && id.Group != api.Group {
		key.Kind = schema.GroupKind{Group: id.Group, Kind: id.Kind}.String()
	}
	return key
}

// InstanceKinds has the kinds that Templates are served as, by their Key.Kind. A kind is true once all its objects are known.
type InstanceKinds map[string]bool

// IsInstance reports whether an object is a TemplateInstance, or of one of the kinds.
func (k InstanceKinds) IsInstance(id ID) bool {
	_, served := k[id.Key().Kind]
	return served || id.Is(api.Group, api.KindInstance)
}

// MayHide reports whether an instance may exist although no cache has it.
func (k InstanceKinds) MayHide(key Key) bool {
	allKnown, served := k[key.Kind]
	return served && !allKnown
}
