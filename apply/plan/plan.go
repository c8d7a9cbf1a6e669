// Package plan decides what happens to each object of an instance. It makes no
// request: a Snapshot goes in, and one Action for each object comes out.
//
// A pass makes a plan, carries out the actions that are due, puts their results
// into the Snapshot, and plans again until nothing is due.
package plan

import (
	"slices"

	"github.com/templet-io/templet/apply/inventory"
)

// Plan is one action for each object of a Snapshot, in the same order.
type Plan struct {
	Actions []Action
	// Needs is what must be done before any further action is due.
	Needs Need

	snapshot *Snapshot
	// frozen is set when the render must not be applied after all.
	frozen bool
	// gate has the objects whose health a step, or pruning, waits for.
	gate []*Object
	turn hookTurn
	// clearance is what the prune limit gives to the deletions that have none yet, unless it holds them.
	clearance inventory.Clearance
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
)

// Make plans. It does not change the Snapshot.
func Make(s *Snapshot) Plan {
	p := decide(s)
	p.order()
	return p
}

// decide gives each object its action, and holds none back for another.
func decide(s *Snapshot) Plan {
	p := Plan{snapshot: s, frozen: s.Render.Suspended || s.frozenAtBackup(), Actions: make([]Action, len(s.Objects))}
	removal := newRemoval(p)
	p.turn = newHookTurn(p)
	for i, o := range s.Objects {
		action := &p.Actions[i]
		switch {
		case p.leaves(o):
			*action = removal.decide(o)
		case o.isHook():
			*action = p.turn.decide(o)
		case o.Rendered != nil && !p.frozen:
			*action = s.decideApply(o)
		default:
			*action = s.decideMarks(o)
		}
		if action.Object = o; o.Live != nil {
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

// leaves reports whether an object is on its way out of the inventory.
func (p Plan) leaves(o *Object) bool {
	if o.isHook() && (!o.unconfirmed || o.tookBack) {
		return p.hookLeaves(o)
	}
	switch p.snapshot.Goal {
	case DeleteAll, ReleaseAll:
		return true
	case MatchRender:
		if o.unconfirmed && !o.tookBack {
			// It is read first, and forgotten if it turns out not to be ours.
			return o.Rendered == nil && o.Reading != nil
		}
		return o.Rendered == nil && !o.retained && !p.frozen
	}
	return false
}

func (p Plan) has(matches func(Action) bool) bool { return slices.ContainsFunc(p.Actions, matches) }

// hold holds back the due actions that match.
func (p Plan) hold(why Hold, matches func(Action) bool) {
	for i, action := range p.Actions {
		if action.isDue() && matches(action) {
			p.Actions[i].Hold = why
		}
	}
}

// only lets the due actions that match go first, if there are any.
func (p Plan) only(matches func(Action) bool) bool {
	if !p.has(func(a Action) bool { return a.isDue() && matches(a) }) {
		return false
	}
	p.hold(ForTurn, func(a Action) bool { return !matches(a) })
	return true
}

func anyAction(Action) bool { return true }
