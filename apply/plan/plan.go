// Package plan decides what happens to each object of an instance. It makes no
// request: a Snapshot goes in, and one Action for each object comes out.
//
// A pass makes a plan, carries out the actions that are due, puts their results
// into the Snapshot, and plans again until nothing is due.
package plan

import (
	"slices"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// Plan is one action for each object of a Snapshot, in the same order.
type Plan struct {
	Actions []Action
	// Needs is what must be done before any further action is due.
	Needs Need

	snapshot *Snapshot
	// frozen is set when the render must not be applied after all.
	frozen bool
	hooks  hookProgress
	// gate has the objects whose health a hook, a step or pruning waits for.
	gate      []*Object
	heldPrune *HeldPrune
}

// Need is work that a plan leaves to others.
type Need int

// The needs.
const (
	NeedsNothing Need = iota
	// NeedsSearch asks for Snapshot.Searched.
	NeedsSearch
	// NeedsRender asks for another pass, because one of Render.Absent has turned up.
	NeedsRender
	// NeedsRecord asks that the plan's inventory be stored, and then for Snapshot.Recorded.
	// That way a crash forgets no object.
	NeedsRecord
	// NeedsOutputs asks whether the outputs that the render read still hold, and then for Snapshot.OutputsChecked.
	NeedsOutputs
	// NeedsUpgrade asks for another render, as an upgrade, because the first install has a Snapshot.Predecessor.
	NeedsUpgrade
	// NeedsRestore asks for another pass, once a restore has had time to bring back the missing objects.
	NeedsRestore
)

// Make plans. It reads nothing but the Snapshot, and does not change that.
func Make(s *Snapshot) Plan {
	p := decide(s)
	p.confineToOwnNamespaces()
	p.runPhases()
	return p
}

// decide gives each object its action, and holds none back for another.
func decide(s *Snapshot) Plan {
	p := Plan{snapshot: s, frozen: s.Render.Suspended || s.frozenAtBackup(), Actions: make([]Action, len(s.Objects))}
	removal := newRemoval(p)
	p.hooks = newHookProgress(p)
	for i, o := range s.Objects {
		action := &p.Actions[i]
		switch {
		case p.leaves(o):
			fate := removal.fate(o)
			*action = removal.decide(o, fate)
			action.fate = &fate
		case o.isHook():
			*action = p.hooks.decide(o)
		case o.Rendered != nil && !p.frozen:
			*action = s.decideApply(o)
		default:
			*action = s.decideMarks(o)
		}
		if action.Object, action.clearance = o, o.Entry.Clearance; o.Live != nil {
			action.UID = o.Live.UID
		}
	}
	return p
}

// Due returns the actions to carry out now. They do not depend on each other.
func (p Plan) Due() (due []Action) {
	for _, action := range p.Actions {
		if action.isDue() {
			due = append(due, action)
		}
	}
	return due
}

// leaves reports whether an object is on its way out of the inventory. Its fate says how.
func (p Plan) leaves(o *Object) bool {
	s := p.snapshot
	switch {
	case s.Goal == CorrectMarks:
		return false
	case s.Goal == EndHolds:
		// A recreation that is held needs a render.
		return o.Entry.Leaving && o.Entry.Loss != inventory.NoLoss
	case o.unconfirmed && s.Goal == MatchRender:
		// It is read first, and forgotten if it turns out not to be ours.
		return o.Rendered == nil && o.Reading != nil
	case s.Goal != MatchRender:
		// Delete hooks may need what earlier hooks have left.
		return !o.isHook() || !s.Hooks.isDeletion()
	case o.Rendered != nil || p.frozen:
		return false
	case o.isHook():
		// What a hook has left stays, as in Helm, since the chart may depend on it.
		isDroppedRun := object.RunsToEnd(o.Ref) && !s.hookNames[o.Ref.ID()]
		return isDroppedRun || s.outlivedItsEvent(o)
	}
	return !o.retained
}

// filter picks some of a plan's actions.
type filter = func(Action) bool

func anyAction(Action) bool { return true }

func withVerb(verbs ...Verb) filter {
	return func(a Action) bool { return slices.Contains(verbs, a.Verb) }
}

func withReason(reason Reason) filter {
	return func(a Action) bool { return a.Reason == reason }
}

func (p Plan) has(matches filter) bool { return slices.ContainsFunc(p.Actions, matches) }

func (p Plan) hasDue(matches filter) bool {
	return p.has(func(a Action) bool { return a.isDue() && matches(a) })
}

// hold holds back the due actions that match.
func (p Plan) hold(why Hold, matches filter) {
	for i, action := range p.Actions {
		if action.isDue() && matches(action) {
			p.Actions[i].Hold = why
		}
	}
}

// startFirst starts the first of the batches that has a due action, and has all other actions wait for it.
func (p Plan) startFirst(batches ...filter) (started bool) {
	for _, inBatch := range batches {
		if p.hasDue(inBatch) {
			p.hold(ForOrder, func(a Action) bool { return !inBatch(a) })
			return true
		}
	}
	return false
}
