// Package object describes a Kubernetes object as the stages hand it to each
// other: by name, as rendered, and as cached.
package object

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/templet-io/templet/api"
)

// Ref names an object in one API version.
type Ref struct {
	APIVersion, Kind, Namespace, Name string
}

// ID identifies an object whatever its API version.
type ID struct {
	Group, Kind, Namespace, Name string
}

// Rendered is one object that a template gave.
type Rendered struct {
	Ref
	// Position says where in the rendered text the object starts.
	Position string
	JSON     []byte
	// FromChartCRDs is set for what a chart's crds/ holds. It serves the whole cluster, and is never deleted.
	FromChartCRDs bool
	// BesideChart is set for an object of the gotemplate that stands beside a chart. Helm's rules do not hold for it.
	BesideChart bool `json:",omitempty"`
	// Hook is set for a chart's hook, which is created at its events and is no part of the rest.
	Hook *Hook
	// NamespaceChosenBy names the tenant's value that its namespace depends on, unless that is the instance's own.
	NamespaceChosenBy string `json:",omitempty"`
}

// Resource is how the API server serves a kind.
type Resource struct {
	schema.GroupVersionResource
	Namespaced bool
}

// RefOf returns the object that an inventory entry names.
func RefOf(entry api.RenderedResource) Ref {
	return Ref{APIVersion: entry.APIVersion, Kind: entry.Kind, Namespace: entry.Namespace, Name: entry.Name}
}

// RefTo names a decoded object.
func RefTo(u *unstructured.Unstructured) Ref {
	return Ref{APIVersion: u.GetAPIVersion(), Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}
}

// GVK returns the object's group, version and kind.
func (r Ref) GVK() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// ID drops the version.
func (r Ref) ID() ID {
	group, _, grouped := strings.Cut(r.APIVersion, "/")
	if !grouped {
		group = ""
	}
	return ID{Group: group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// String gives the form used in messages, such as "ConfigMap shop/settings".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Is reports whether the object is of this group and kind.
func (id ID) Is(group, kind string) bool { return id.Group == group && id.Kind == kind }

// IsContainer reports whether the object is a Namespace or a CRD. Deleting one deletes what it holds.
func (id ID) IsContainer() bool {
	return id.Is("", "Namespace") || IsCRD(id)
}

// IsClaim reports whether the object is a PersistentVolumeClaim.
func (id ID) IsClaim() bool { return id.Is("", "PersistentVolumeClaim") }

// IsStatefulSet reports whether the object is one.
func (id ID) IsStatefulSet() bool { return id.Is("apps", "StatefulSet") }

// IsCustom reports whether the kind is not one of Kubernetes' own. Ours are not.
func (id ID) IsCustom() bool {
	return !scheme.Scheme.IsGroupRegistered(id.Group) && id.Group != "apiextensions.k8s.io" && id.Group != "apiregistration.k8s.io"
}

// Compare orders objects by kind, namespace and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(
		cmp.Compare(id.Group, other.Group), cmp.Compare(id.Kind, other.Kind),
		cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}
