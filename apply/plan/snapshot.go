package plan

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// Snapshot is all that one pass knows about an instance's objects. It starts
// from the inventory and the caches, and takes in the result of each action.
type Snapshot struct {
	Settings
	Render Render
	// Objects holds each object of the inventory or the render once, in the inventory's order.
	Objects []*Object

	// hooks are those of the event that is under way, in their order. HookNames has those of all events.
	hooks     []*Object
	hookNames map[object.ID]bool
	// standIns are the ordinary objects that have the name of one of the event's hooks.
	standIns    []object.ID
	oldVersions map[object.ID]*OldVersion
	// withheld are the objects that only today's rules render, or no longer do.
	withheld []object.Ref
	// givers are set by TakeOver.
	givers []object.Key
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
	Old      *OldVersion

	position position
	// renderedAt is its place in the render.
	renderedAt int
	// health is that of Live, while something may wait for it.
	health verdict.Verdict
	// contents is set once the object has been inspected.
	contents *contents
	// emptied is set when it leaves because the render has become empty, and its instance's owner has not asked for that.
	emptied bool
	// listed is set when the stored inventory has the object.
	listed bool
	// retained is set when the render lacks the object only because of a pause or a lookup.
	retained bool
	// unconfirmed is set while only a search by marks speaks for the object.
	unconfirmed    bool
	tookBack       bool
	drifted        bool
	backingOff     bool
	namespaceGoing bool
	// recordedAsHeld is set while the stored old versions may have the object.
	recordedAsHeld bool
	// triedOldVersion is set when its last action was a repair to Old.
	triedOldVersion bool
	// immutable is the refusal of an update, from a server that would accept the same object as a new one.
	immutable *Failure
	// overQuota is set when a quota had no room to create it.
	overQuota bool
	// attempts counts the writes that met another object than the one they were planned for.
	attempts int
	// writes are this pass's applies, recreations and changes of marks.
	writes []Result
	// done is the action that has ended this pass's work on the object.
	done                 *Action
	failure, markFailure *Failure
}

func (o *Object) did(matches filter) bool {
	return slices.ContainsFunc(o.writes, func(write Result) bool { return matches(write.Action) })
}

func (o *Object) endedWith(verb Verb) bool { return o.done != nil && o.done.Verb == verb }

// absent reports whether the server has said that there is no such object.
func (o *Object) absent() bool { return o.Live == nil && o.Reading != nil }

// unseen reports whether neither a cache nor the server has said anything about the object.
func (o *Object) unseen() bool { return o.Live == nil && o.CacheErr != nil && o.Reading == nil }

func (o *Object) pending() bool { return errors.Is(o.CacheErr, object.ErrPending) }

// Reading is an object as the server has just given it.
type Reading struct {
	// Object is nil when there is none.
	Object *unstructured.Unstructured
	// OtherOwner names another instance whose marks and inventory both claim the object.
	OtherOwner string
}

// Copy returns a Snapshot whose objects take results of their own, as those of a dry run.
func (s *Snapshot) Copy() *Snapshot {
	copied := *s
	copied.Objects, copied.hooks = make([]*Object, len(s.Objects)), nil
	for i, o := range s.Objects {
		copied.Objects[i] = new(*o)
	}
	for _, hook := range s.hooks {
		copied.hooks = append(copied.hooks, copied.find(hook.Ref.ID()))
	}
	return &copied
}

// Recorded notes that the inventory of a plan has been stored.
func (s *Snapshot) Recorded() {
	stored := Make(s)
	if stored.heldPrune != nil {
		s.Pruning.Limit.OutOf = stored.heldPrune.OutOf
	}
	for _, a := range stored.Actions {
		o := a.Object
		o.Entry.Clearance = a.clearance
		o.listed = o.listed || o.tookBack || !s.Render.Suspended
		o.recordedAsHeld = o.Entry.WasApplied() && (isHeldChange(a) || a.ToOldVersion)
	}
	s.recorded, s.ClaimsSurvive = true, s.ClaimsSurvive || s.leavesClaims()
}

// leavesClaims reports whether a claim is known to outlive the object that it belongs to, or its own entry.
func (s *Snapshot) leavesClaims() bool {
	return s.any(func(o *Object) bool {
		kept := o.Ref.ID().IsClaim() && s.Goal == DeleteAll && s.owns(o) && !o.Live.Terminating && isKept(candidateOf(o, uninstalled))
		return kept || o.Ref.ID().IsClaim() && o.endedWith(Release) || o.contents != nil && o.contents.leavesClaims
	})
}

// watchesClaims reports whether it has yet to be found out if a claim survives, whose password would then have to.
func (s *Snapshot) watchesClaims() bool {
	mayHavePassword := func(o *Object) bool {
		return o.Ref.ID().Is("", "Secret") && !o.isHook() && o.Entry.Secrecy != inventory.Plain
	}
	return !s.ClaimsSurvive && s.Goal != ReleaseAll && (s.HasValues || s.any(mayHavePassword))
}

// OutputsChecked notes that the render may go on being applied.
func (s *Snapshot) OutputsChecked() { s.outputsInDoubt = false }

// Pending reports whether a cache cannot answer yet.
func (s *Snapshot) Pending() bool {
	return s.any((*Object).pending)
}

// TookBack reports whether an earlier instance of this name left any of the objects.
func (s *Snapshot) TookBack() bool {
	return s.any((*Object).hasOrigin)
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
		settled := o.Entry.State() == inventory.Current && !o.Entry.Incomplete
		return !settled || o.Entry.Failed || o.drifted
	})
}

// BackOff puts off each repair of fields or marks that mayRepair refuses. Its live is nil for a deleted object.
func (s *Snapshot) BackOff(mayRepair func(ref object.Ref, live *object.Live) bool) {
	for _, o := range s.Objects {
		// No rival is behind a broken watch or a finalizer, and they must be reported at once.
		visible := o.CacheErr == nil && (o.Live == nil || !o.Live.Terminating)
		if !visible || !o.Entry.WasApplied() {
			continue
		}
		if o.drifted || s.marksAction(o).Verb != Keep {
			o.backingOff = !mayRepair(o.Ref, o.Live)
		}
	}
}

func (s *Snapshot) any(matches func(*Object) bool) bool {
	return slices.ContainsFunc(s.Objects, matches)
}

func (s *Snapshot) find(id object.ID) *Object {
	if at, found := slices.BinarySearchFunc(s.Objects, id, func(o *Object, id object.ID) int { return o.Ref.ID().Compare(id) }); found {
		return s.Objects[at]
	}
	return nil
}
