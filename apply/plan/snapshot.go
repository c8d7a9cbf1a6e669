package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// Snapshot is all that one pass knows about an instance's objects. It starts
// from the inventory and the caches, and takes in the result of each action.
type Snapshot struct {
	Settings
	Render Render
	// Objects holds each object of the inventory or the render once, in the inventory's order.
	Objects []*Object

	caches Caches
	// hooks are those of the event that is under way, in their order. HookNames has those of all events.
	hooks     []*Object
	hookNames map[object.ID]bool
	// recorded is set while the stored inventory covers what is about to be written.
	recorded bool
	// searched is set once the cluster was searched for what a restore brought back.
	searched bool
	// outputsInDoubt is set when an apply may have changed an output that the render has read.
	outputsInDoubt bool
}

// Object is one object of the inventory, the render or both.
type Object struct {
	// Ref is in the rendered API version, or else in the inventory's.
	Ref   object.Ref
	Entry inventory.Entry
	// Rendered is nil when the render lacks the object.
	Rendered *object.Rendered
	// Resource is how a rendered object is served, unless KindErr says why that is not known.
	Resource object.Resource
	KindErr  error

	// Live is the newest known version. Nil proves absence only beside a Reading,
	// because the caches miss an object that has lost our label.
	Live     *object.Live
	CacheErr error
	// Reading is the server's answer in this pass, if it was asked.
	Reading *Reading
	// Accepted is set when a dry run of the next apply has passed.
	Accepted bool
	// OldVersion is what the object is repaired to while its change is held back.
	OldVersion *object.Rendered
	// Replaced is the object that a Recreate has deleted, whose ignored fields the new one gets.
	Replaced *unstructured.Unstructured

	position position
	// listed is set when the stored inventory has the object.
	listed bool
	// retained is set when the render lacks the object only because of a pause or a lookup.
	retained bool
	// unconfirmed is set when only a search by marks led to the object.
	unconfirmed    bool
	drifted        bool
	backingOff     bool
	namespaceGoing bool
	contents       contents
	// immutable is the server's word that only immutable fields keep Live from being updated.
	immutable error
	// attempts counts the writes that met another object than the one they were planned for.
	attempts int
	// done is the write that this pass has made.
	done                                                    *Action
	tookBack, marked, recreated, repairedToOld, hookStarted bool
	// droppedFields are those that the apply has left out, because the kind lacks them.
	droppedFields        []string
	failure, markFailure *Failure
}

// Reading is an object as the server has just given it.
type Reading struct {
	// Object is nil when there is none.
	Object *unstructured.Unstructured
	// OtherOwner names another instance whose marks and inventory both claim the object.
	OtherOwner string
}

// contents is what an inspection found in a Namespace or CRD.
type contents int

const (
	notInspected contents = iota
	holdsNothingKept
	holdsKept
)

// Recorded notes that the inventory of a plan has been stored.
func (s *Snapshot) Recorded() {
	s.noteClearances()
	s.recorded = true
	for _, o := range s.Objects {
		o.listed = o.listed || o.tookBack || !s.Render.Suspended
	}
}

// OutputsChecked notes that the render may go on being applied.
func (s *Snapshot) OutputsChecked() { s.outputsInDoubt = false }

// Pending reports whether a cache cannot answer yet.
func (s *Snapshot) Pending() bool {
	return s.any(func(o *Object) bool { return o.pending() })
}

// TookBack reports whether an earlier instance of this name left any of the objects.
func (s *Snapshot) TookBack() bool {
	return s.any(func(o *Object) bool { return o.Entry.Origin != "" })
}

// Unwatched returns the first reason why a change of some object would go unseen.
func (s *Snapshot) Unwatched() error {
	for _, o := range s.Objects {
		if o.CacheErr != nil && !o.pending() {
			return o.CacheErr
		}
	}
	return nil
}

// Intact reports whether every object that can be watched is as the last apply left it.
func (s *Snapshot) Intact() bool {
	return !s.any(func(o *Object) bool {
		if o.isHook() {
			return o.Entry.Leaving
		}
		// A Job of an older release needs one render to learn its version.
		return o.Entry.Content == "" || o.Entry.Failed || o.drifted || o.Ref.IsJob() && o.Entry.Run.Version == ""
	})
}

// BackOff puts off each repair of fields or marks that mayRepair refuses. Its live is nil for a deleted object.
func (s *Snapshot) BackOff(mayRepair func(ref object.Ref, live *object.Live) bool) {
	for _, o := range s.Objects {
		// No rival is behind a broken watch or a finalizer, and they must be reported at once.
		visible := o.CacheErr == nil && (o.Live == nil || !o.Live.Terminating)
		if visible && o.Entry.UID != "" && (o.drifted || s.marksAction(o).Verb != Keep) {
			o.backingOff = !mayRepair(o.Ref, o.Live)
		}
	}
}

func (s *Snapshot) any(matches func(*Object) bool) bool {
	return slices.ContainsFunc(s.Objects, matches)
}
