package plan

import (
	"math"
	"slices"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// The prune phase deletes or releases the objects that leave the inventory.

// holdPrune is told why an earlier phase cannot end in this pass. The zero Hold means that all can.
func (p *Plan) holdPrune(earlier Hold) {
	p.holdForApproval()
	if earlier != "" {
		// A step may be waiting for the successor of a child that hands over.
		makesWay := func(a Action) bool { return earlier == ForStep && p.snapshot.handsOver(a.Object) }
		p.hold(earlier, func(a Action) bool { return a.leaves() && !makesWay(a) })
	}
	awaitsHealth := func(a Action) bool { return a.fatedToWait(ForHealth) }
	if p.hasDue(awaitsHealth) {
		if p.gate = p.unready(func(*Object, verdict.Verdict) bool { return false }); len(p.gate) > 0 {
			p.hold(ForHealth, awaitsHealth)
		}
	}
	p.hold(ForRollout, func(a Action) bool { return a.fatedToWait(ForRollout) && a.Verb != Read })
	p.hold(ForFailure, p.endangersUndecided)
}

// endangersUndecided picks the deletion of a container while something in it has failed, or must stay for a failure.
func (p Plan) endangersUndecided(a Action) bool {
	held, isContainer := asContainer(a.Object)
	failsInside := func(inner Action) bool {
		stuck := inner.Verb == Fail || inner.leaves() && inner.Hold == ForFailure
		return stuck && held.holds(inner.Object.Ref)
	}
	return isContainer && a.deletes() && p.has(failsInside)
}

// startPrune finds out what stays, lets that go, and then deletes step by step backwards.
// In a step, custom resources and child instances go first, and the rest backwards through the stages.
func (p Plan) startPrune() {
	// A container is released before what it holds, so that the inventory still has the reason if that fails.
	releasesContainer := func(a Action) bool { return a.Verb == Release && a.Object.Ref.ID().IsContainer() }
	looksForClaims := func(a Action) bool { return a.Verb == Inspect && !a.Object.Ref.ID().IsContainer() }
	if p.startFirst(withVerb(Read), looksForClaims, releasesContainer, withVerb(Release, Mark)) {
		return
	}
	lastStep := math.MinInt
	for _, a := range p.Actions {
		if a.isDue() || p.isAwaited(a) {
			lastStep = max(lastStep, a.Object.position.step)
		}
	}
	p.hold(ForOrder, func(a Action) bool { return a.Object.position.step < lastStep })
	isResource := func(a Action) bool { return goesFirst(a.Object.Ref.ID()) }
	if p.startFirst(isResource) {
		return
	}
	awaitsResource := p.has(func(a Action) bool { return isResource(a) && p.isAwaited(a) })
	if awaitsResource && p.hasDue(func(a Action) bool { return mayServeFinalizers(a.Object.Ref.ID()) }) {
		// An operator also needs its Secrets, settings and Services, so everything waits.
		p.hold(ForOrder, anyAction)
		return
	}
	// The rights that show what a container holds may be among the objects to delete.
	p.startFirst(withVerb(Inspect), inStage(stageAdmission), inStage(stageContents), inStage(stagePrerequisites), inStage(stageContainers))
}

func inStage(wanted stage) filter {
	return func(a Action) bool { return a.Object.position.stage == wanted }
}

// isAwaited reports whether the other objects wait for this one to go.
func (p Plan) isAwaited(a Action) bool {
	if s := p.snapshot; a.Verb == Fail && a.leaves() {
		return s.Now.Before(s.waitEnds(a.Object))
	}
	return a.Verb == Wait
}

func (a Action) fatedToWait(hold Hold) bool { return a.leaves() && slices.Contains(a.fate.holds, hold) }

// goesFirst reports whether an object is deleted before all others.
func goesFirst(id object.ID) bool { return id.IsCustom() }

// mayServeFinalizers reports whether an operator could be this object, or stop working without it.
func mayServeFinalizers(id object.ID) bool {
	switch id.Group {
	case "apps", "batch", "rbac.authorization.k8s.io":
		return true
	case "":
		return id.Kind == "Pod" || id.Kind == "ReplicationController" || id.Kind == "ServiceAccount" || id.Kind == "Namespace"
	}
	return id.IsContainer()
}
