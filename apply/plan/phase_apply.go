package plan

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// stage is a place in the order of an apply. Removal goes through the stages backwards.
type stage int

const (
	stageContainers stage = iota
	stagePrerequisites
	stageContents
	stageAdmission
)

func stageOf(id object.ID) stage {
	if id.IsContainer() {
		return stageContainers
	}
	switch id.Group + "/" + id.Kind {
	case "/ServiceAccount", "/ResourceQuota", "/LimitRange", "rbac.authorization.k8s.io/Role", "rbac.authorization.k8s.io/ClusterRole",
		"scheduling.k8s.io/PriorityClass", "node.k8s.io/RuntimeClass":
		return stagePrerequisites
	case "admissionregistration.k8s.io/MutatingWebhookConfiguration", "admissionregistration.k8s.io/ValidatingWebhookConfiguration",
		"apiregistration.k8s.io/APIService":
		// Last, or they would call servers that the same render has yet to create.
		return stageAdmission
	}
	return stageContents
}

// MayCureSibling reports whether applying an object may end the refusal of another: it is
// a namespace, a kind, a quota or an account, or a child instance that may bring one.
func (s *Snapshot) MayCureSibling(id object.ID) bool {
	return stageOf(id) < stageContents || s.IsInstance(id)
}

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

// The apply phase creates, updates and repairs the ordinary objects, step by step and stage by stage.

// holdApply holds only changes, and says why the phase cannot end in this pass. A repair waits for nothing.
func (p *Plan) holdApply() Hold {
	p.holdForFailedStage()
	p.holdForConflicts()
	if s := p.snapshot; s.Hooks.precedesApply() {
		p.hold(ForStep, func(a Action) bool { return a.Reason == Changed && !s.goesBeforeHooks(a.Object) })
	}
	unfinished := p.holdForSteps()
	p.finishRecreations()
	p.repairHeld()
	return unfinished
}

func (p Plan) startApply() bool {
	applies := func(a Action) bool { return a.applies() && !a.Object.isHook() }
	next := p.earliest(func(a Action) bool { return a.isDue() && applies(a) })
	return p.startFirst(func(a Action) bool { return applies(a) && a.Object.position == next })
}

func (p Plan) earliest(matches filter) position {
	found := lastPosition
	for _, a := range p.Actions {
		if matches(a) && a.Object.position.before(found) {
			found = a.Object.position
		}
	}
	return found
}

func (p Plan) holdForFailedStage() {
	changesFrom := func(stops func(*Failure) bool) filter {
		failed := p.earliest(func(a Action) bool { return a.failsToStay() && stops(a.Failure) })
		return func(a Action) bool { return a.applies() && a.Reason == Changed && !a.Object.position.before(failed) }
	}
	p.hold(ForFailure, changesFrom(func(f *Failure) bool { return f.Stops == StopsStage }))
	followsRefusal := changesFrom((*Failure).mayPassLater)
	p.hold(ForFailure, func(a Action) bool {
		isCured := func(refused Action) bool {
			return refused.failsToStay() && refused.Failure.mayPassLater() && a.mayCure(refused)
		}
		return followsRefusal(a) && !p.has(isCured)
	})
}

// holdForSteps holds back each change until the steps before it are healthy in their new version.
//
// For example, steps 1 and 3 change, and step 2 is unhealthy. At first step 1 is the gate, since it is not
// applied yet. Once it is healthy the gate is step 2, although nothing changes there, and step 3 goes on waiting.
func (p *Plan) holdForSteps() Hold {
	s := p.snapshot
	first, lastChanged := math.MaxInt, math.MinInt
	for _, a := range p.Actions {
		if a.staysOrdinary() {
			first = min(first, a.Object.position.step)
		}
		if a.Reason == Changed && a.isDue() {
			lastChanged = max(lastChanged, a.Object.position.step)
		}
	}
	if lastChanged <= first {
		return ""
	}
	unready := p.unready(func(o *Object, health verdict.Verdict) bool {
		return o.position.step >= lastChanged || health.AwaitsConsumer
	})
	if len(unready) == 0 {
		return ""
	}
	gate := lastChanged
	for _, o := range unready {
		gate = min(gate, o.position.step)
	}
	p.gate = slices.DeleteFunc(unready, func(o *Object) bool { return o.position.step != gate })
	// The earlier steps wait for the hooks, so what the hooks wait for cannot wait for those steps.
	p.hold(ForStep, func(a Action) bool {
		return a.Reason == Changed && a.Object.position.step > gate && !s.goesBeforeHooks(a.Object)
	})
	return ForStep
}
