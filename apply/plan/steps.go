package plan

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// position is a place in the order of an apply.
type position struct {
	step  int
	stage stage
}

var lastPosition = position{step: math.MaxInt}

func (p position) before(other position) bool {
	return cmp.Or(cmp.Compare(p.step, other.step), cmp.Compare(p.stage, other.stage)) < 0
}

// place gives each object its position. A Namespace or CRD without a step joins
// the first one, whose first stage it is, so it makes nothing wait where no step is named.
func (s *Snapshot) place() {
	first, floats := math.MaxInt, func(o *Object) bool { return o.Entry.Step == "" && o.Ref.ID().IsContainer() }
	for _, o := range s.Objects {
		o.position.stage = stageOf(o.Ref.ID())
		if o.position.step, _ = strconv.Atoi(o.Entry.Step); !floats(o) {
			first = min(first, o.position.step)
		}
	}
	for _, o := range s.Objects {
		if floats(o) && first != math.MaxInt {
			o.position.step = first
		}
	}
}

// holdForSteps holds back each change until the steps before it are healthy in their new version.
func (p *Plan) holdForSteps() {
	first, last := math.MaxInt, math.MinInt
	for _, a := range p.Actions {
		if !p.leaves(a.Object) && !a.Object.isHook() {
			first = min(first, a.Object.position.step)
		}
		if a.Reason == Changed && a.isDue() {
			last = max(last, a.Object.position.step)
		}
	}
	if last <= first {
		return
	}
	unready := p.unready(func(o *Object, health verdict.Verdict) bool { return o.position.step >= last || health.AwaitsConsumer })
	gate := last
	for _, o := range unready {
		gate = min(gate, o.position.step)
	}
	p.hold(ForStep, func(a Action) bool {
		// The earlier steps wait for the hooks, and those for it.
		beforeHooks := p.snapshot.Hooks.precedesApply() && p.snapshot.precedesHooks(a.Object)
		return a.Reason == Changed && a.Object.position.step > gate && !beforeHooks || len(unready) > 0 && p.leaves(a.Object)
	})
	if len(unready) > 0 {
		p.gate = slices.DeleteFunc(unready, func(o *Object) bool { return o.position.step != gate })
	}
}

// holdPruningForHealth keeps the old objects until all that replace them are healthy, if the Template asks for that.
func (p *Plan) holdPruningForHealth() {
	prunes := func(a Action) bool { return p.leaves(a.Object) }
	if s := p.snapshot; s.Goal != MatchRender || !s.WaitForHealth || !p.has(func(a Action) bool { return a.isDue() && prunes(a) }) {
		return
	}
	if p.gate = p.unready(func(*Object, verdict.Verdict) bool { return false }); len(p.gate) > 0 {
		p.hold(ForHealth, prunes)
	}
}

// unready returns the objects that stay, and are not yet applied and healthy. It
// has those read that no watch shows.
func (p Plan) unready(excused func(*Object, verdict.Verdict) bool) (objects []*Object) {
	for i, a := range p.Actions {
		o := a.Object
		if p.leaves(o) || o.isHook() || a.Verb == Skip || excused(o, verdict.Verdict{}) {
			continue
		}
		if a.Verb == Keep && o.Live == nil && o.CacheErr != nil && o.Reading == nil {
			p.Actions[i].Verb = Read
		}
		applied := a.Verb == Keep || a.Verb == Mark || a.Hold == ForBackOff
		if health := p.snapshot.health(o); !applied || health.State != verdict.Healthy && !excused(o, health) {
			objects = append(objects, o)
		}
	}
	return objects
}

func (s *Snapshot) health(o *Object) verdict.Verdict {
	switch {
	case s.retired(o) && o.Entry.Run.Result.State == object.JobComplete:
		return verdict.Verdict{}
	case o.Live == nil:
		return verdict.Verdict{State: verdict.Unhealthy}
	case s.Judge == nil:
		return o.Live.Health()
	}
	return s.Judge(o.Ref, o.Live)
}
