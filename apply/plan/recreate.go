package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
)

var errOwnNamespace = errors.New("the instance is in this Namespace, and would be deleted with it: restore the field")

// MayRecreate reports whether an object is rendered with the annotation that lets templet replace it.
func (o *Object) MayRecreate() bool { return o.Rendered != nil && marks.MayRecreate(*o.Rendered) }

// AwaitsVerdict reports whether a change may yet turn out to be a recreation, which only a dry run can tell.
func (a Action) AwaitsVerdict() bool { return a.Verb == Update && a.Object.MayRecreate() }

// decideReplacement decides about an object that cannot be updated: a Job of
// another version, or one that the server would accept only as a new one.
func (s *Snapshot) decideReplacement(o *Object, reason Reason, adopted bool) Action {
	refuse := func(remedy error, stops Stops) Action {
		return fail(o, api.ReasonApplyFailed, fmt.Errorf("%w; %w", o.immutable.Err, remedy), stops)
	}
	if o.Ref.IsJob() {
		switch _, current := s.liveVersion(o); {
		case current || reason == Drifted:
			return refuse(errors.New("a Job runs once for each version: change its render to replace it, or delete it"), StopsPruning)
		case o.Live.Job.State == object.JobRunning:
			return Action{Verb: Recreate, Hold: ForJob}
		case o.Reading == nil:
			// The cache may not show yet that a suspended Job was started.
			return Action{Verb: Read}
		}
		return Action{Verb: Recreate, Adopted: adopted}
	}

	succession, obstacle := s.successionOf(o)
	switch {
	case obstacle != nil:
		return refuse(obstacle, o.immutable.Stops)
	case o.Ref.ID() == object.ID{Kind: "Namespace", Name: s.Owner.Namespace}:
		return refuse(errOwnNamespace, o.immutable.Stops)
	case !o.MayRecreate():
		return refuse(fmt.Errorf("restore the field, or let templet replace the object by rendering it with the annotation %s: %s",
			api.AnnotationOnImmutable, api.OnImmutableRecreate), o.immutable.Stops)
	}
	// What was adopted stays kept in its new form.
	return s.withStakes(o, Action{Verb: Recreate, Adopted: adopted, Foreground: succession == replacesPods}, succession)
}

// decideRetry gives the action that asks the server again about an object whose recreation is held. The
// refusal may have ended. Until the answer is there the hold stands, so that it keeps its ID and its approval.
func (s *Snapshot) decideRetry(o *Object, adopted bool) Action {
	if o.Reading == nil {
		return Action{Verb: Read}
	}
	succession, _ := s.successionOf(o)
	return s.withStakes(o, Action{Verb: Update, Adopted: adopted}, succession)
}

// withStakes adds to an action what deleting the old object would lose, or first finds that out.
func (s *Snapshot) withStakes(o *Object, action Action, succession succession) Action {
	c := candidateOf(o, recreated)
	if o.Entry.WasApplied() && !o.Entry.Describes(o.Live) {
		// The consent was for the object that is gone, as after a crash that followed its recreation.
		c.approved, c.consented = false, false
	}
	c.handsOverClaims, c.isRepair = succession == takesOverPods, s.applyReason(o) == Drifted
	if o.contents == nil {
		// What was at stake in an earlier pass may be gone.
		c.contents = contents{}
	}
	// A policy that comes with the change cannot reach the live object.
	if policy := marks.Policy(*o.Rendered); policy != "" {
		c.marks.Policy = policy
	}
	if held, isContainer := asContainer(o); isContainer {
		c.holdsKept = c.contents.kept
		c.holdsHeld = s.any(func(inner *Object) bool {
			return held.holds(inner.Ref) && inner.Live != nil && fateOf(candidateOf(inner, pruned), Pruning{}).loss != inventory.NoLoss
		})
	}
	f := fateOf(c, Pruning{})
	if f.dependsOnContents && o.contents == nil {
		return Action{Verb: Inspect}
	}
	action.atStake = f.loss
	return action
}

// followRecreation ties a hold, and the consent that ends it, to the render that has asked for the recreation.
// Neither passes to a prune, nor from one.
func (s *Snapshot) followRecreation(o *Object) {
	entry := &o.Entry
	stillDue := o.Rendered != nil && !o.isHook() && s.applyReason(o) != ""
	if !stillDue || entry.Leaving || !s.Render.SameInputs {
		entry.Clearance, entry.Loss, entry.Consented = inventory.NoClearance, inventory.NoLoss, false
	}
	if stillDue && slices.Contains(s.Render.Consents, Risk(Recreate, o.Ref.Kind)) {
		entry.Consented = true
	}
}

func (a Action) recreationIsHeld() bool { return a.Verb == Recreate && a.awaitsConsent() }

// isReplaced reports whether a terminating object is one that templet itself deletes and creates again.
func isReplaced(o *Object) bool { return o.Ref.IsJob() || o.MayRecreate() }

// orderRecreations keeps a recreation from being needless, and from losing its object.
//
// What admission has refused may pass once the other changes of its stage are made, so those go first.
// And the room that a deleted object leaves in a quota is its replacement's: until that
// is created, no other object of its kind and namespace is created or deleted for a recreation.
func (p Plan) orderRecreations() {
	if !p.has(func(a Action) bool { return a.Object.immutable != nil || a.refills() }) {
		return
	}
	next := p.earliest(func(a Action) bool { return a.isDue() && a.applies() })
	mayBeNeedless := func(a Action) bool { return a.Verb == Recreate && a.Object.immutable.mayPassLater() }
	if p.hasDue(func(a Action) bool { return a.applies() && a.Object.position == next && !mayBeNeedless(a) }) {
		p.hold(ForOrder, mayBeNeedless)
	}

	recreates := func(a Action) bool { return a.Verb == Recreate && !a.Object.RunsOnce() }
	for i := range p.Actions {
		first := p.Actions[i]
		competes := func(a Action) bool {
			sameQuota := a.Object.Ref.Kind == first.Object.Ref.Kind && a.Object.Ref.Namespace == first.Object.Ref.Namespace
			isNew := a.Verb == Create && a.Reason == Changed && !a.refills() && !a.Object.isHook()
			return sameQuota && a.Object != first.Object && (recreates(a) || isNew)
		}
		switch {
		case first.isDue() && (first.refills() || recreates(first)):
			p.hold(ForOrder, competes)
		case first.refills() && first.Object.overQuota:
			p.hold(ForFailure, competes)
		}
	}
}

// refills picks an object that was deleted for a recreation, and is not there again yet.
func (a Action) refills() bool {
	return a.Object.Live == nil && a.Object.hasOld(true) && !a.leaves() && withVerb(Read, Create, Fail)(a)
}

// finishRecreations lets nothing hold back an object that templet has deleted. What it would wait for may need it.
func (p Plan) finishRecreations() {
	for i, a := range p.Actions {
		if a.awaitsOthers() && a.refills() {
			p.Actions[i].Hold = ""
		}
	}
}
