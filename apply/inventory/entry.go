// Package inventory reads and writes the entries of status.renderedResources,
// which is all that the controller remembers of an instance's objects.
package inventory

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// Entry is one object of the inventory. It has what a restarted controller needs to know that the object is as it was left.
type Entry struct {
	// Ref has the API version that the object was last applied in.
	Ref        object.Ref
	Generation int64
	// Failed is set when the last attempt to apply or delete the object failed.
	Failed  bool
	Adopted bool

	// UID is a hash that identifies the object. It is empty until an apply is known to have succeeded.
	UID string
	// Content is a hash of what was rendered. It is empty while the entry awaits an apply or a prune.
	Content string
	// Fields is a hash of what we owned after the apply, less the ignored fields, and Values of what those held.
	Fields, Values string
	// Paths is a fieldtree.PathSet of what was rendered, which lasts when managedFields do not.
	Paths string
	// Shared is that of ignore.Memory.
	Shared bool

	// Origin is set from taking an object back until its next apply.
	Origin Origin
	// Step is the object's step, or "" if it names none. It lets a deletion run backwards without a render.
	Step   string
	Source Source
	// Leaving is set while the object is only waiting to be removed.
	Leaving   bool
	Clearance Clearance
	// Loss is set while the object's prune is held. Consented is set when an approved plan has listed that prune.
	Loss      Loss
	Consented bool
	// Secrecy is set for a Secret.
	Secrecy Secrecy
	// Version tells whether the render has changed, also of an object that is gone. Only an instance that freezes needs that.
	Version string
	Run     Run

	// Only package migrate sets these, and they are not stored. The object of an Unhashed
	// entry was applied although nothing above says so. An Incomplete one lacks what only a render can tell.
	Unhashed, Incomplete bool
}

// Run is the record that lets a Job or a hook run once. It outlasts the object.
type Run struct {
	// Version is that of a Job's render, or the ID of a hook's event.
	Version string
	// Result is set once it has ended.
	Result object.Job
}

// State is how far an object has come.
type State int

// The states.
const (
	// Planned objects were listed ahead of their first apply, and may not exist.
	Planned State = iota
	// Inherited objects were applied by another operator.
	Inherited
	// TakenBack objects are in use as an earlier instance left them.
	TakenBack
	// Outdated objects were applied, and await another apply or a prune.
	Outdated
	// Current objects were applied as they were last rendered.
	Current
)

// Source is the part of a Template or its chart that an object was rendered from.
type Source int

// The sources. Among the templates, only a CRD has its source noted.
const (
	NoSource Source = iota
	ChartCRDs
	Templates
	Hook
	// MaybeChartCRDs is a guess about a CRD, and is not stored.
	MaybeChartCRDs
)

// Loss is what would go with a pruned object, and so why its prune needs consent.
type Loss int

// The losses.
const (
	NoLoss Loss = iota
	// Storage is a claim, a volume, a Namespace or a CRD.
	Storage
	// Claims would be deleted with their owner.
	Claims
	RandomValue
	// ChildData is any of the above in a child instance.
	ChildData
	// Everything is lost when a render has become empty.
	Everything
	// UnknownLoss is that of an object whose claims may not be looked for.
	UnknownLoss
)

// Secrecy says whether a Secret holds a random value.
type Secrecy int

// The secrecies.
const (
	// Unrecorded Secrets may hold one that is nowhere else, as when a chart keeps it by lookup.
	Unrecorded Secrecy = iota
	Recorded
	Plain
)

// Clearance is the prune limit's or a person's consent to one deletion.
type Clearance int

// The clearances. Only WithinLimit counts against the limit.
const (
	NoClearance Clearance = iota
	WithinLimit
	Approved
)

// Origin says how an earlier instance of the same name left an object.
type Origin int

// The origins.
const (
	NoOrigin Origin = iota
	// Restored objects still had that instance's marks, and came without its status.
	Restored
	// RestoredWithStatus objects had those marks too, and the inventory knew them.
	RestoredWithStatus
	// Released objects were let go, and came from other inputs than today's.
	Released
	// ReleasedUnchanged objects were let go, and came from the same inputs.
	ReleasedUnchanged
)

// IsRestore reports whether the object came from a backup.
func (o Origin) IsRestore() bool { return o == Restored || o == RestoredWithStatus }

// State returns how far the object has come.
func (e Entry) State() State {
	switch {
	case e.Content != "":
		return Current
	case e.Origin != NoOrigin:
		return TakenBack
	case e.WasApplied():
		return Outdated
	case e.Unhashed:
		return Inherited
	}
	return Planned
}

// Blank returns the entry with only what the status shows in fields of their own.
func (e Entry) Blank() Entry {
	return Entry{Ref: e.Ref, Generation: e.Generation, Failed: e.Failed, Adopted: e.Adopted, Unhashed: e.Unhashed}
}

// IsHook reports whether the object is one of a chart's hooks.
func (e Entry) IsHook() bool { return e.Source == Hook }

// WasApplied reports whether the object is known to have been applied or taken back.
func (e Entry) WasApplied() bool { return e.UID != "" }

// AwaitsApply reports whether the object is not in its rendered version yet, unless it is in use as it was taken back.
func (e Entry) AwaitsApply() bool { return e.State() != Current && e.State() != TakenBack }

// Describes reports whether live is the very object that was applied or taken back.
func (e Entry) Describes(live *object.Live) bool {
	return live != nil && e.IsOf(live.UID)
}

// IsOf is Describes for a UID.
func (e Entry) IsOf(uid types.UID) bool { return UIDDigest(uid) == e.UID }

// Applied returns the stored entries whose objects are known to have been applied.
func Applied(stored []api.RenderedResource) []api.RenderedResource {
	return slices.DeleteFunc(slices.Clone(stored), func(entry api.RenderedResource) bool { return !Parse(entry).WasApplied() })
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
