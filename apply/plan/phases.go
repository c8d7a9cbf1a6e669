package plan

import (
	"cmp"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// runPhases leaves one batch of actions due, from the first phase that has any:
// take back, pre-hooks, apply, post-hooks, prune.
//
// First each phase holds those of its actions that must wait past this pass. A phase that only
// waits does not stop the later ones. For example, while a pre-upgrade hook runs, the apply phase
// holds back every change but goes on repairing drift. Only pruning waits for all the others to end.
func (p *Plan) runPhases() {
	unfinished := cmp.Or(p.failureHold(), p.holdHooks(beforeObjects), p.holdApply(), p.holdHooks(afterObjects))
	p.holdPrune(unfinished)
	p.orderRecreations()
	p.readAhead()
	if p.startTakeBack() || p.startHooks(beforeObjects) {
		return
	}
	if p.startApply() || p.startHooks(afterObjects) {
		return
	}
	p.startPrune()
}

// failureHold is ForFailure while an object that stays is not in place, in whichever phase.
// What would be pruned may be what that object was to replace.
func (p Plan) failureHold() Hold {
	stopsPruning := func(a Action) bool { return a.failsToStay() && a.Failure.Stops >= StopsPruning }
	if p.has(stopsPruning) || p.has(Action.awaitsOldObject) || p.has(Action.recreationIsHeld) {
		return ForFailure
	}
	return ""
}

// unready returns the objects that stay, and are not yet applied and healthy. It has those read that no watch shows.
func (p Plan) unready(excused func(*Object, verdict.Verdict) bool) (objects []*Object) {
	for i, a := range p.Actions {
		o := a.Object
		if !a.staysOrdinary() || a.Verb == Skip || excused(o, verdict.Verdict{}) {
			continue
		}
		if staysDeleted := p.snapshot.Render.NoRepairs && a.Verb == Keep && o.Live == nil && !o.unseen(); staysDeleted && !p.snapshot.retired(o) {
			continue
		}
		if a.Verb == Keep && o.unseen() {
			p.Actions[i].Verb = Read
		}
		applied := a.Verb == Keep || a.Verb == Mark || a.Hold == ForBackOff
		health := p.snapshot.healthOf(o)
		healthyEnough := health.State == verdict.Healthy || excused(o, health)
		if !applied || !healthyEnough {
			objects = append(objects, o)
		}
	}
	return objects
}

func (s *Snapshot) healthOf(o *Object) verdict.Verdict {
	switch {
	case s.retired(o) && o.Entry.Run.Result.State == object.JobComplete:
		return verdict.Verdict{}
	case o.Live == nil:
		return verdict.Verdict{State: verdict.Unhealthy}
	}
	return o.health
}
