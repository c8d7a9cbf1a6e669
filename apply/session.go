// Package apply makes the cluster match a render: order, ownership, server-side
// apply, drift, pruning, and the admission policy behind strict mode.
package apply

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

const entryFailed = "Failed"

// Cluster is what the caches know. Its methods must be safe to call together.
type Cluster interface {
	// Resource returns object.ErrUnknownKind for a kind that is not served.
	Resource(kind schema.GroupVersionKind) (object.Resource, error)
	// AnyResource asks the server afresh, and accepts any version of the kind.
	AnyResource(kind schema.GroupVersionKind) (object.Resource, error)
	// Rendered returns an object that carries our label, or nil.
	Rendered(ref object.Ref) (*object.Live, error)
	// Applied hands the server's answer to the cache, which takes it over.
	Applied(ref object.Ref, answer *unstructured.Unstructured) *object.Live
	// Terminating reports whether a namespace is being deleted.
	Terminating(namespace string) bool
	// Instance returns the newest known version of an instance, or nil.
	Instance(namespace, name string) *api.TemplateInstance
}

// Session is one pass over one instance's objects.
type Session struct {
	Client   dynamic.Interface
	Cluster  Cluster
	Instance *api.TemplateInstance
	// Tenant instances adopt only what is stamped for them.
	Tenant bool
	// Ignored is the Template's ignoreFields; WasIgnored is what the inventory's digests were made with.
	Ignored, WasIgnored Paths
	StrictMark          string
}

// Failure is why one object could not be applied or disposed of.
type Failure struct {
	Ref    object.Ref
	Reason string
	// Err may hold the server's words, and in them the object's values.
	Err error
}

// Outcome is what a pass did.
type Outcome struct {
	// Inventory is to be stored even when the pass failed.
	Inventory []api.RenderedResource
	// Applied followed a change of inputs; Repaired undid drift.
	Applied, Repaired []object.Ref
	Deleted, Released []object.Ref
	// Skipped counts objects bound for a terminating namespace.
	Skipped  int
	Failures []Failure
}

// Survey is how the inventory compares with the caches.
type Survey struct {
	// Pending is set while a cache cannot answer yet.
	Pending bool
	// Intact is set when every object that can be watched is as the last apply left it.
	Intact bool
}

// Survey makes no API call, and needs no render.
func (s *Session) Survey() Survey {
	survey := Survey{Intact: true}
	for _, entry := range s.Instance.Status.RenderedResources {
		live, err := s.Cluster.Rendered(object.RefOf(entry))
		survey.Pending = survey.Pending || errors.Is(err, object.ErrPending)
		last := parseReceipt(entry.Digest)
		if survey.Intact && (last.content == "" || entry.Status != "" || s.drifted(last, live, err)) {
			survey.Intact = false
		}
	}
	return survey
}

// drifted judges the cache's answer about an object that was applied before.
func (s *Session) drifted(last receipt, live *object.Live, err error) bool {
	if err != nil {
		return errors.Is(err, object.ErrUnknownKind)
	}
	return !s.isSame(last, live) || live.Terminating || fieldsDigest(live, s.WasIgnored) != last.fields
}

// isSame reports whether live is the very object that was applied, and still marked as ours.
func (s *Session) isSame(last receipt, live *object.Live) bool {
	return live != nil && live.InstanceUID == s.Instance.UID && objectDigest(live.UID) == last.object
}

func (s *Session) client(resource object.Resource, ref object.Ref) dynamic.ResourceInterface {
	if !resource.Namespaced {
		return s.Client.Resource(resource.GroupVersionResource)
	}
	return s.Client.Resource(resource.GroupVersionResource).Namespace(ref.Namespace)
}

// inventory is the entries of an instance, by identity.
type inventory map[object.ID]*api.RenderedResource

func (s *Session) inventory() inventory {
	entries := inventory{}
	for _, entry := range s.Instance.Status.RenderedResources {
		// An entry recorded before its CRD existed had to guess the scope.
		if parseReceipt(entry.Digest).object == "" {
			if resource, err := s.Cluster.Resource(object.RefOf(entry).GVK()); err == nil && !resource.Namespaced {
				entry.Namespace = ""
			}
		}
		entries[object.RefOf(entry).ID()] = &entry
	}
	return entries
}

func (i inventory) sorted() (entries []api.RenderedResource) {
	for _, entry := range i {
		entries = append(entries, *entry)
	}
	slices.SortFunc(entries, func(a, b api.RenderedResource) int { return object.RefOf(a).ID().Compare(object.RefOf(b).ID()) })
	return entries
}
