package engine

import (
	"cmp"
	"iter"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// maxAncestors also ends a cycle of annotations.
const maxAncestors = 100

// FindInstance returns an instance, or nil.
type FindInstance func(object.Key) *api.TemplateInstance

// parentOf returns the instance whose marks a child carries, or nil.
func (find FindInstance) parentOf(child *api.TemplateInstance) *api.TemplateInstance {
	return find(object.ParseKey(child.Annotations[api.AnnotationInstanceRef]))
}

// ListingParent is the parent if its inventory agrees, since anyone can give a new instance marks.
func (find FindInstance) ListingParent(child *api.TemplateInstance) *api.TemplateInstance {
	kind := child.GroupVersionKind()
	id := object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: child.Namespace, Name: child.Name}
	if parent := find.parentOf(child); parent != nil && inventory.Lists(parent.Status.RenderedResources, id) {
		return parent
	}
	return nil
}

// OrderedFrom returns status.orderedFrom. It stays as it is while the marks name a parent that cannot be seen.
func (find FindInstance) OrderedFrom(child *api.TemplateInstance) string {
	switch parent := find.ListingParent(child); {
	case child.Annotations[api.AnnotationInstanceRef] == "":
		return ""
	case parent == nil:
		return child.Status.OrderedFrom
	case cmp.Or(parent.Status.OrderedFrom, parent.Namespace) == child.Namespace:
		return ""
	default:
		return cmp.Or(parent.Status.OrderedFrom, parent.Namespace)
	}
}

// Ancestors yields a child's parent, and then those above it.
func (find FindInstance) Ancestors(child *api.TemplateInstance) iter.Seq[*api.TemplateInstance] {
	return func(yield func(*api.TemplateInstance) bool) {
		ancestor := child
		for range maxAncestors {
			if ancestor = find.parentOf(ancestor); ancestor == nil || !yield(ancestor) {
				return
			}
		}
	}
}

// MayInheritSecrets reports whether an instance's parameters were rendered by an instance that reads Secrets, or by a child of one.
// No render puts a Secret's value there, but a child that an older version has stored may still hold one.
func MayInheritSecrets(child *api.TemplateInstance, find FindInstance) bool {
	for ancestor := range find.Ancestors(child) {
		if ReadsSecrets(ancestor, &ancestor.Status) {
			return true
		}
	}
	return false
}
