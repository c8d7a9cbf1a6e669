package plan

import (
	"errors"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
)

var (
	errSelf        = errors.New("an instance may not render over itself")
	errTerminating = errors.New("it is being deleted, and will be created again once its finalizers have run")
)

// decideApply decides about an object that the render holds.
func (s *Snapshot) decideApply(o *Object) Action {
	if o.namespaceGoing {
		return Action{Verb: Skip}
	}
	marking, reason := s.decideMarks(o), s.applyReason(o)
	switch {
	case reason == Changed && marking.Hold == ForBackOff:
		return s.marksAction(o)
	case reason == "" || marking.Verb != Keep:
		return marking
	case o.Ref.Name == s.Owner.Name && s.IsInstance(o.Ref.ID()) && o.Ref.ID().Key() == s.Owner.Key:
		return fail(o, api.ReasonOwnershipConflict, errSelf, StopsNothing)
	case o.KindErr != nil:
		return fail(o, api.ReasonApplyFailed, o.KindErr, s.stopsOfUnknownKind(o))
	}
	action := s.decideWrite(o, reason)
	if action.Reason = reason; reason == Drifted && o.backingOff && action.isDue() {
		action.Hold = ForBackOff
	}
	return action
}

// stopsOfUnknownKind lets a sibling bring the kind, as a child instance may. If the render defines
// it, it is about to be served, and the object must not be overtaken by webhooks that would refuse it.
func (s *Snapshot) stopsOfUnknownKind(o *Object) Stops {
	if s.any(func(other *Object) bool {
		held, _ := asContainer(other)
		return other.Rendered != nil && held.kind != "" && held.holds(o.Ref)
	}) {
		return StopsStage
	}
	return StopsPruning
}

// applyReason returns why a rendered object must be applied, or "".
func (s *Snapshot) applyReason(o *Object) Reason {
	switch {
	case o.done != nil:
		return ""
	case s.Render.Once && o.Entry.Origin == inventory.ReleasedUnchanged && o.Entry.Describes(o.Live):
		// It was applied once from these inputs, and what its owner has done since must stay.
		return ""
	case s.outdated(o):
		return Changed
	case s.Render.NoRepairs || s.retired(o) || s.isWithheld(o):
		return ""
	case o.drifted || o.Entry.Failed:
		return Drifted
	}
	return ""
}

// outdated reports whether an object has yet to be applied as it is rendered now.
func (s *Snapshot) outdated(o *Object) bool {
	switch {
	case o.Entry.State() == inventory.TakenBack:
		return !s.mayStayAsItIs(o)
	case o.Entry.State() != inventory.Current:
		return true
	case s.Render.isRepeat():
		return false
	case s.retired(o):
		return !s.isVersionOf(o, o.Entry.Run.Version)
	}
	return s.rendersDifferently(o)
}

// rendersDifferently says yes when it cannot tell. An entry's Content can be compared only beside the object that it describes.
func (s *Snapshot) rendersDifferently(o *Object) bool {
	if o.Entry.Describes(o.Live) {
		return o.Entry.Content != inventory.ContentDigest(o.Live.UID, o.Rendered.JSON)
	}
	return !s.mayStayAsItIs(o)
}

// mayStayAsItIs is for an object that was deleted or restored since its apply. It needs none if it is not repaired, and renders as it did.
func (s *Snapshot) mayStayAsItIs(o *Object) bool {
	return s.Render.NoRepairs && s.isVersionOf(o, o.Entry.Version)
}

// versionToNote is empty for an object whose short random or looked-up value could be guessed from it.
func (s *Snapshot) versionToNote(o *Object) string {
	if !s.Render.Once || o.isHook() || s.Render.Random[o.Ref.ID()] || s.Render.LooksUp {
		return ""
	}
	return inventory.JobVersion(s.Render.Salts, o.Rendered.JSON)
}

func (s *Snapshot) decideWrite(o *Object, reason Reason) Action {
	// If it fails again, the changes that it holds back must keep their old versions.
	holdsOthers := o.Entry.Failed && len(s.oldVersions) > 0
	switch {
	case o.overQuota:
		return Action{Verb: Create, Hold: ForRemoval}
	case o.Live == nil && o.Reading == nil && holdsOthers:
		return Action{Verb: Read}
	case o.Live == nil && (o.Reading != nil || !o.Entry.WasApplied()):
		if err := s.checkSuccessor(o); err != nil {
			return fail(o, api.ReasonApplyFailed, err, StopsPruning)
		}
		// A create needs no read first, because it fails if the object exists.
		return Action{Verb: Create, Adopted: o.Entry.Adopted && (o.did(withVerb(Recreate)) || o.hasOld(true))}
	case o.Reading == nil && !s.isApplied(o):
		return Action{Verb: Read}
	}
	adopted, conflict := s.claim(o)
	switch {
	case conflict != nil:
		return fail(o, api.ReasonOwnershipConflict, conflict, StopsNothing)
	case o.Live.Terminating && isReplaced(o):
		return Action{Verb: Create, Hold: ForRemoval}
	case o.Live.Terminating:
		return fail(o, api.ReasonApplyFailed, errTerminating, StopsPruning)
	case o.immutable != nil, reason == Changed && s.isOtherVersion(o):
		return s.decideReplacement(o, reason, adopted)
	case o.Entry.Loss != inventory.NoLoss && o.MayRecreate():
		return s.decideRetry(o, adopted)
	case o.Reading == nil && len(s.Ignored) > 0:
		return Action{Verb: Read}
	}
	return Action{Verb: Update, Adopted: adopted}
}

// decideMarks decides whether an object that stays needs other marks.
func (s *Snapshot) decideMarks(o *Object) Action {
	action := s.marksAction(o)
	if o.backingOff && action.isDue() {
		action.Hold = ForBackOff
	}
	return action
}

func (s *Snapshot) marksAction(o *Object) Action {
	switch {
	case o.failure != nil:
		return Action{Verb: Fail, Failure: o.failure}
	case s.takesOver():
		return s.decideTakeOver(o)
	case o.Reading == nil && s.mayBeLeftToUs(o):
		return Action{Verb: Read, Reason: TakenBack}
	case o.markFailure != nil || !s.owns(o):
		return Action{Verb: Keep}
	case o.hasOrigin() && o.Live.InstanceUID != s.Owner.UID:
		return Action{Verb: Mark, Reason: TakenBack, Adopted: o.Entry.Adopted}
	case o.Live.InstanceUID != s.Owner.UID:
		// Marks that someone removed are drift, which only an apply repairs.
		return Action{Verb: Keep}
	case o.Live.VendorFinalizer, o.Live.Marks().ReleasedFrom != "", s.ModeKnown && o.Live.StrictMark != s.Owner.StrictMark:
		return Action{Verb: Mark, Reason: MarksDiffer, Adopted: o.Entry.Adopted}
	case mayExpire(o) && o.Entry.Describes(o.Live):
		return Action{Verb: Mark, Reason: TTLDue, Adopted: o.Entry.Adopted}
	}
	return Action{Verb: Keep}
}

// mayBeLeftToUs reports whether an object must be read before anything is written, to see whose it is.
func (s *Snapshot) mayBeLeftToUs(o *Object) bool {
	switch {
	case s.mayTakeBack(o):
		return true
	case o.Rendered == nil:
		return o.unconfirmed
	case o.KindErr != nil || o.Entry.WasApplied():
		return false
	}
	// Conflicts must come to light before the first hook runs, and those of hooks before anything is written.
	firstOfItsEvent := s.Hooks.precedesApply() || o.isHook() && !s.Hooks.isDeletion()
	beforeHooks := firstOfItsEvent && !slices.ContainsFunc(s.hooks, s.ranNow)
	return s.Render.LookFirst || s.Render.MayBeInstalled || beforeHooks
}

func fail(o *Object, reason string, err error, stops Stops) Action {
	return Action{Verb: Fail, Failure: &Failure{Ref: o.Ref, Reason: reason, Err: err, Stops: stops}}
}
