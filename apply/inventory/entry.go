// Package inventory reads and writes the entries of status.renderedResources,
// which is all that the controller remembers of an instance's objects.
package inventory

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

const statusFailed = "Failed"

// Entry is one object of the inventory.
type Entry struct {
	// Ref has the API version that the object was last applied in.
	Ref object.Ref
	Digest
	Generation int64
	// Failed is set when the last attempt to apply or delete the object failed.
	Failed  bool
	Adopted bool
	// FromVendor is set on an entry of the vendor's operator, which has no digest although its object was applied.
	FromVendor bool
}

// Parse reads a stored entry.
func Parse(stored api.RenderedResource) Entry {
	return Entry{
		Ref: object.RefOf(stored), Digest: ParseDigest(stored.Digest), Generation: stored.ObservedGeneration,
		Failed: stored.Status != "", Adopted: stored.Adopted, FromVendor: stored.Digest == "",
	}
}

// Stored returns the entry as status holds it.
func (e Entry) Stored() api.RenderedResource {
	stored := api.RenderedResource{
		APIVersion: e.Ref.APIVersion, Kind: e.Ref.Kind, Namespace: e.Ref.Namespace, Name: e.Ref.Name,
		ObservedGeneration: e.Generation, Adopted: e.Adopted, Digest: e.Digest.String(),
	}
	if e.FromVendor && e.Digest == (Digest{}) {
		stored.Digest = ""
	}
	if e.Failed {
		stored.Status = statusFailed
	}
	return stored
}

// IsHook reports whether the object is one of a chart's hooks.
func (e Entry) IsHook() bool { return e.Source == Hook }

// WasApplied reports whether the object is known to have been applied or taken back.
func (e Entry) WasApplied() bool { return e.UID != "" }

// AwaitsApply reports whether the object is not in its rendered version yet, unless it is in use as it was taken back.
func (e Entry) AwaitsApply() bool { return e.Content == "" && e.Origin == "" }

// Describes reports whether live is the very object that was applied or taken back.
func (e Entry) Describes(live *object.Live) bool {
	return live != nil && e.IsOf(live.UID)
}

// IsOf is Describes for a UID.
func (e Entry) IsOf(uid types.UID) bool { return UIDDigest(uid) == e.UID }

// Applied returns the stored entries whose objects are known to have been applied.
func Applied(stored []api.RenderedResource) []api.RenderedResource {
	return slices.DeleteFunc(slices.Clone(stored), func(entry api.RenderedResource) bool { return ParseDigest(entry.Digest).UID == "" })
}

// Find returns an object in the API version that the stored entries have it in.
func Find(stored []api.RenderedResource, id object.ID) (_ object.Ref, listed bool) {
	for _, entry := range stored {
		// The name is cheaper to compare, and rules out most entries.
		if entry.Name == id.Name && object.RefOf(entry).ID() == id {
			return object.RefOf(entry), true
		}
	}
	return object.Ref{}, false
}

// Lists reports whether the stored entries have an object.
func Lists(stored []api.RenderedResource, id object.ID) bool {
	_, listed := Find(stored, id)
	return listed
}
