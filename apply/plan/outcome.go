package plan

import (
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
)

// Outcome is what a pass has done, and what it has left.
type Outcome struct {
	// Inventory is to be stored even when the pass failed.
	Inventory []api.RenderedResource
	// Applied followed a change of inputs; Repaired undid drift.
	Applied, Repaired            []object.Ref
	Deleted, Released, TakenBack []object.Ref
	// Recreated were deleted to be created again.
	Recreated []object.Ref
	// Rewritten has every object that was written because of an outside change, whatever came of it.
	Rewritten []object.Ref
	// Waiting are the objects whose apply waits for the old one to end or to go.
	Waiting []Waiting
	// Unready are the objects whose health is waited for: by a later step if StepWaits, and else by pruning.
	Unready   []Unready
	StepWaits bool
	// OldVersions are those that a later pass may need.
	OldVersions []OldVersion
	// Spared are the containers that were released for what they hold.
	Spared []Spared
	// Withheld are the objects whose render has changed with templet's rules alone.
	Withheld []object.Ref
	// KeptAny is set when the instance has released an object, in this pass or in one that was cut short.
	KeptAny bool
	// LeavesClaims is set when a claim outlives the object that it belongs to.
	LeavesClaims bool
	// Skipped counts objects bound for a terminating namespace.
	Skipped int
	// Unapplied are the failures of objects that stay, and Unremoved those of objects that leave.
	Unapplied, Unremoved []Failure
	// Unmarked are the failures to correct marks, which hold up nothing.
	Unmarked []Failure
	// Awaited are the deleted objects that others wait for.
	Awaited []Awaited
	// HooksStarted were created. Hook is the one that the event has come to, unless HooksEnded says that all are done.
	HooksStarted []object.Ref
	Hook         *HookWait
	HooksEnded   bool
	// DroppedFields names the fields that were left out, each with its object.
	DroppedFields []string
	// SmallClaims are those of the StatefulSets that were applied.
	SmallClaims []SmallClaim
	// HeldPrune is set when deletions wait for approval. Pruned counts those within the prune limit that have left the inventory.
	HeldPrune *HeldPrune
	Pruned    int
	// EmptiedByEdit is set while the render is empty because the instance's owner has asked for that.
	EmptiedByEdit bool
	// PruneAwaitsRollout is set when objects stay until a rollout has counted the instance.
	PruneAwaitsRollout bool
}

// Spared is a Namespace or CRD that outlives its instance, although nothing asks for that.
type Spared struct {
	Ref    object.Ref
	Reason Reason
	// Denied comes with MayHoldOthers.
	Denied error
}

// Waiting is an object that cannot be applied yet.
type Waiting struct {
	Ref object.Ref
	For Hold
	// Watched is set when a cache will tell that the wait is over.
	Watched bool
}

// Unready is an object that is not applied and healthy yet.
type Unready struct {
	Ref  object.Ref
	Step int
	// Live is the version that was judged, or nil.
	Live *object.Live
	// Watched is set when a cache will tell of the next one.
	Watched bool
}

// Awaited is a deleted object whose finalizers have yet to run.
type Awaited struct {
	Ref          object.Ref
	Since, Until time.Time
	// ForPods is set for a workload, whose Pods take a while to stop when all is well.
	ForPods bool
	// Watched is set when a cache will tell that the object has gone.
	Watched bool
}

// Outcome sums up the pass so far.
func (p Plan) Outcome() Outcome {
	s := p.snapshot
	outcome := Outcome{Inventory: p.inventory(), Hook: p.hooks.wait(), HeldPrune: p.heldPrune, Withheld: s.allWithheld(), LeavesClaims: s.leavesClaims()}
	outcome.EmptiedByEdit = s.Render.OwnEdit && s.isEmpty()
	outcome.HooksEnded = s.Hooks.Event != "" && outcome.Hook == nil
	for _, a := range p.Actions {
		o := a.Object
		outcome.noteDone(o)
		switch {
		case a.Verb == Fail && a.leaves():
			failure := *a.Failure
			if failure.Reason == api.ReasonApplyFailed {
				failure.Reason = api.ReasonDisposalFailed
			}
			outcome.Unremoved = append(outcome.Unremoved, failure)
		case a.Verb == Fail:
			outcome.Unapplied = append(outcome.Unapplied, p.withRemedy(*a.Failure))
		case o.markFailure != nil:
			outcome.Unmarked = append(outcome.Unmarked, *o.markFailure)
		case a.Verb == Skip:
			outcome.Skipped++
		case a.Verb == Wait:
			outcome.Awaited = append(outcome.Awaited, Awaited{
				Ref: o.Ref, Since: s.waitBegan(o), Until: s.waitEnds(o), ForPods: ownsPods(o.Ref.ID()) || o.Ref.ID().Is("", "Pod"), Watched: o.watched(),
			})
		case a.awaitsOldObject():
			outcome.Waiting = append(outcome.Waiting, Waiting{Ref: o.Ref, For: a.Hold, Watched: o.watched()})
		}
		outcome.noteHeld(s, a)
	}
	for _, o := range p.gate {
		outcome.Unready = append(outcome.Unready, Unready{Ref: o.Ref, Step: o.position.step, Live: o.Live, Watched: o.CacheErr == nil})
	}
	return outcome
}

func (outcome *Outcome) noteHeld(s *Snapshot, a Action) {
	o := a.Object
	if a.Verb == Forget && o.Entry.Clearance == inventory.WithinLimit {
		outcome.Pruned++
	}
	outcome.PruneAwaitsRollout = outcome.PruneAwaitsRollout || a.Hold == ForRollout
	outcome.StepWaits = outcome.StepWaits || a.Hold == ForStep
	releasedBefore := a.Verb == Forget && o.Live != nil && marks.ParseRelease(o.Live.Marks().ReleasedFrom).From == s.Owner.Ref()
	outcome.KeptAny = outcome.KeptAny || releasedBefore || o.endedWith(Release)
	if old := s.oldVersion(a); old != nil {
		outcome.OldVersions = append(outcome.OldVersions, *old)
	}
}

func (o *Object) watched() bool {
	return o.CacheErr == nil && o.Live != nil && o.Live.InstanceUID != ""
}

func (outcome *Outcome) noteDone(o *Object) {
	if o.tookBack {
		outcome.TakenBack = append(outcome.TakenBack, o.Ref)
	}
	for _, write := range o.writes {
		outcome.SmallClaims = append(outcome.SmallClaims, write.SmallClaims...)
		for _, field := range write.DroppedFields {
			outcome.DroppedFields = append(outcome.DroppedFields, field+" of "+o.Ref.String())
		}
	}
	if o.isHook() && o.Rendered != nil {
		if o.did(withVerb(Create, Update)) {
			outcome.HooksStarted = append(outcome.HooksStarted, o.Ref)
		}
		return
	}
	if o.did(withVerb(Recreate)) {
		outcome.Recreated = append(outcome.Recreated, o.Ref)
	}
	repairedToOld := o.did(func(a Action) bool { return a.ToOldVersion })
	if repairedToOld {
		outcome.Repaired = append(outcome.Repaired, o.Ref)
	}
	repaired := o.done != nil && o.done.Reason == Drifted
	if repaired || repairedToOld || o.did(func(a Action) bool { return a.Verb == Mark && a.Reason != TTLDue }) {
		outcome.Rewritten = append(outcome.Rewritten, o.Ref)
	}
	switch done := o.done; {
	case done == nil:
	case done.Verb == Delete:
		outcome.Deleted = append(outcome.Deleted, o.Ref)
	case done.Verb == Release:
		outcome.Released = append(outcome.Released, o.Ref)
		if done.Reason == HoldsOthers || done.Reason == MayHoldOthers {
			outcome.Spared = append(outcome.Spared, Spared{Ref: o.Ref, Reason: done.Reason, Denied: o.contents.unseen})
		}
	case done.applies() && done.Reason == Drifted:
		outcome.Repaired = append(outcome.Repaired, o.Ref)
	case done.applies():
		outcome.Applied = append(outcome.Applied, o.Ref)
	}
}
