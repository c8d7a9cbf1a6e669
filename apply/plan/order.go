package plan

import "math"

// order holds back every action whose time has not come. A pass reads, corrects
// marks, applies step by step and stage by stage, and only then removes.
func (p *Plan) order() {
	s := p.snapshot
	p.limitPruning()
	p.holdForFailures()
	p.holdForHooks()
	p.holdForSteps()
	p.holdPruningForHealth()
	if s.OnProbation && s.Goal == MatchRender {
		p.hold(ForRollout, func(a Action) bool { return p.leaves(a.Object) && a.Verb != Read })
	}
	p.repairHeld()
	if s.outputsInDoubt {
		p.need(NeedsOutputs)
		return
	}
	staying := func(a Action) bool { return !p.leaves(a.Object) }
	if p.only(func(a Action) bool { return a.Verb == Read && staying(a) }) {
		return
	}
	if s.holderAppeared() {
		p.need(NeedsRender)
		return
	}
	if s.needsSearch() {
		p.need(NeedsSearch)
		return
	}
	if s.Render.MayBeInstalled && s.Predecessor() != NoPredecessor {
		p.need(NeedsUpgrade)
		return
	}
	if s.Goal == MatchRender && s.Now.Before(s.RestoreUntil) && p.has(func(a Action) bool { return a.Verb == Create }) {
		p.hold(ForRestore, anyAction)
	}
	if p.clearance != "" || !s.recorded && p.has(func(a Action) bool {
		return a.intended() && (a.applies() || a.Verb == Mark && a.Reason == TakenBack || a.Reason == HookEnded)
	}) {
		p.need(NeedsRecord)
		return
	}
	if p.only(func(a Action) bool { return a.Verb == Mark && staying(a) }) || p.only(func(a Action) bool { return a.Reason == HookEnded }) {
		return
	}
	next := lastPosition
	for _, a := range p.Actions {
		if a.isDue() && a.applies() && a.Object.position.before(next) {
			next = a.Object.position
		}
	}
	if p.only(func(a Action) bool { return a.Reason == HookDue }) || p.only(func(a Action) bool { return a.applies() && a.Object.position == next }) {
		return
	}
	p.orderRemoval()
}

func (p *Plan) need(need Need) {
	p.Needs = need
	p.hold(ForTurn, anyAction)
}

func (p Plan) holdForFailures() {
	stops, blockedFrom := StopsNothing, lastPosition
	for _, a := range p.Actions {
		if a.awaitsOldObject() {
			stops = max(stops, StopsPruning)
		}
		if a.Verb == Fail && !p.leaves(a.Object) {
			if stops = max(stops, a.Failure.Stops); a.Failure.Stops == StopsStage && a.Object.position.before(blockedFrom) {
				blockedFrom = a.Object.position
			}
		}
	}
	p.hold(ForFailure, func(a Action) bool {
		return stops >= StopsPruning && p.leaves(a.Object) || a.applies() && a.Reason == Changed && !a.Object.position.before(blockedFrom)
	})
}

// orderRemoval finds out what stays, lets that go, and then deletes step by step
// backwards. In a step, custom resources and child instances go first, and the rest backwards through the stages.
func (p Plan) orderRemoval() {
	p.holdContainers()
	// A container is released before what it holds, so that the inventory still has the reason if that fails.
	if p.only(func(a Action) bool { return a.Verb == Read }) ||
		p.only(func(a Action) bool { return a.Verb == Release && a.Object.Ref.ID().IsContainer() }) ||
		p.only(func(a Action) bool { return a.Verb == Release || a.Verb == Mark }) {
		return
	}
	last := math.MinInt
	for _, a := range p.Actions {
		if a.isDue() || p.isAwaited(a) {
			last = max(last, a.Object.position.step)
		}
	}
	p.hold(ForFinalizers, func(a Action) bool { return a.Object.position.step < last })
	if p.only(func(a Action) bool { return goesFirst(a.Object.Ref.ID()) }) {
		return
	}
	awaitsResource := p.has(func(a Action) bool { return p.isAwaited(a) && goesFirst(a.Object.Ref.ID()) })
	if awaitsResource && p.has(func(a Action) bool { return a.isDue() && mayServeFinalizers(a.Object.Ref.ID()) }) {
		// An operator also needs its Secrets, settings and Services, so everything waits.
		p.hold(ForFinalizers, anyAction)
	}
	// The rights that show what a container holds may be among the objects to delete.
	if p.only(func(a Action) bool { return a.Verb == Inspect }) {
		return
	}
	for next := stageCount - 1; next >= 0; next-- {
		if p.only(func(a Action) bool { return a.Object.position.stage == next }) {
			return
		}
	}
}

// isAwaited reports whether the other objects wait for this one to go.
func (p Plan) isAwaited(a Action) bool {
	s := p.snapshot
	return a.Verb == Wait || a.Verb == Fail && p.leaves(a.Object) && s.Now.Before(s.waitEnds(a.Object))
}

// holdContainers keeps a container while the fate of something in it is unknown.
func (p Plan) holdContainers() {
	var undecided []*Object
	for _, a := range p.Actions {
		if a.Verb == Fail {
			undecided = append(undecided, a.Object)
		}
	}
	p.hold(ForFailure, func(a Action) bool {
		held, isContainer := asContainer(a.Object)
		for _, o := range undecided {
			if isContainer && (a.Verb == Inspect || a.Verb == Delete) && held.holds(o.Ref) {
				return true
			}
		}
		return false
	})
}
