package object

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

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
	key := Key{Namespace: keyed.GetNamespace(), Name: keyed.GetName()}
	if kind := keyed.GetObjectKind().GroupVersionKind().GroupKind(); kind.Group != "" && kind.Group != api.Group {
		key.Kind = kind.String()
	}
	return key
}

// String gives NAMESPACE/NAME, or KIND.GROUP/NAMESPACE/NAME. Marks store this form.
func (k Key) String() string {
	if k.Kind == "" {
		return k.Namespace + "/" + k.Name
	}
	return k.Kind + "/" + k.Namespace + "/" + k.Name
}

// ParseKey reverses String. Any other text gives a key that no instance has.
func ParseKey(text string) Key {
	first, rest, _ := strings.Cut(text, "/")
	if namespace, name, hasKind := strings.Cut(rest, "/"); hasKind && first != "" {
		return Key{Kind: first, Namespace: namespace, Name: name}
	}
	return Key{Namespace: first, Name: rest}
}
