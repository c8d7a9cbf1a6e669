package plan

import (
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// Outcome is what a pass has done, and what it has left.
type Outcome struct {
	// Inventory is to be stored even when the pass failed.
	Inventory []api.RenderedResource
	// Applied followed a change of inputs; Repaired undid drift.
	Applied, Repaired            []object.Ref
	Deleted, Released, TakenBack []object.Ref
	// Skipped counts objects bound for a terminating namespace.
	Skipped int
	// Unapplied are the failures of objects that stay, and Unremoved those of objects that leave.
	Unapplied, Unremoved []Failure
	// Unmarked are the failures to correct marks, which hold up nothing.
	Unmarked []Failure
	// Awaited are the deleted objects that others wait for.
	Awaited []Awaited
	// AwaitsRestore is set while missing objects are given time to come back.
	AwaitsRestore bool
}

// Awaited is a deleted object whose finalizers have yet to run.
type Awaited struct {
	Ref          object.Ref
	Since, Until time.Time
	// Watched is set when a cache will tell that the object has gone.
	Watched bool
}

// Outcome sums up the pass so far.
func (p Plan) Outcome() Outcome {
	s := p.snapshot
	outcome := Outcome{Inventory: p.inventory()}
	for _, a := range p.Actions {
		o := a.Object
		outcome.noteDone(o)
		switch {
		case a.Verb == Fail && p.leaves(o):
			failure := *a.Failure
			if failure.Reason == api.ReasonApplyFailed {
				failure.Reason = api.ReasonDisposalFailed
			}
			outcome.Unremoved = append(outcome.Unremoved, failure)
		case a.Verb == Fail:
			outcome.Unapplied = append(outcome.Unapplied, *a.Failure)
		case o.markFailure != nil:
			outcome.Unmarked = append(outcome.Unmarked, *o.markFailure)
		case a.Verb == Skip:
			outcome.Skipped++
		case a.Verb == Wait:
			watched := o.CacheErr == nil && o.Live.InstanceUID != ""
			outcome.Awaited = append(outcome.Awaited, Awaited{Ref: o.Ref, Since: s.waitBegan(o), Until: s.waitEnds(o), Watched: watched})
		}
		outcome.AwaitsRestore = outcome.AwaitsRestore || a.Hold == ForRestore
	}
	return outcome
}

func (outcome *Outcome) noteDone(o *Object) {
	if o.tookBack {
		outcome.TakenBack = append(outcome.TakenBack, o.Ref)
	}
	switch done := o.done; {
	case done == nil:
	case done.Verb == Delete:
		outcome.Deleted = append(outcome.Deleted, o.Ref)
	case done.Verb == Release:
		outcome.Released = append(outcome.Released, o.Ref)
	case done.applies() && done.Reason == Drifted:
		outcome.Repaired = append(outcome.Repaired, o.Ref)
	case done.applies():
		outcome.Applied = append(outcome.Applied, o.Ref)
	}
}

func (p Plan) inventory() (stored []api.RenderedResource) {
	unreleased := p.unreleasedContainers()
	for _, a := range p.Actions {
		o := a.Object
		if a.Verb == Skip && o.Live == nil && (o.CacheErr == nil || o.Reading != nil || !o.listed) {
			continue
		}
		if p.snapshot.Render.Suspended && !o.listed && !o.tookBack {
			continue
		}
		if a.Verb == Forget && (!p.staysIn(o) || !holdsAny(unreleased, o.Ref)) {
			continue
		}
		stored = append(stored, p.entry(a).Stored())
	}
	return stored
}

// entry clears the content digest of an object that awaits an apply or a prune,
// so that the next pass knows it even if this one is cut short.
func (p Plan) entry(a Action) inventory.Entry {
	s, o := p.snapshot, a.Object
	entry := o.Entry
	switch {
	case a.Verb == Fail && s.Goal != CorrectMarks:
		entry.Failed = true
	case a.Verb == Skip, a.Verb == Wait, p.frozen:
		entry.Failed = false
	}
	if s.Goal == MatchRender && !p.frozen && (p.leaves(o) || a.Verb == Skip || o.Rendered != nil && s.applyReason(o) == Changed) {
		entry.Digest.Content = ""
	}
	return entry
}

// staysIn reports whether a forgotten object is still in the cluster.
func (p Plan) staysIn(o *Object) bool {
	return o.Live != nil && !o.namespaceGoing && (o.done == nil || o.done.Verb == Release)
}

// unreleasedContainers are those that are still to be released. What they hold
// stays listed until then, since it may be the only reason.
func (p Plan) unreleasedContainers() (containers []container) {
	for _, a := range p.Actions {
		if held, isContainer := asContainer(a.Object); isContainer && p.leaves(a.Object) && (a.Verb == Release || a.Verb == Read || a.Verb == Fail) {
			containers = append(containers, held)
		}
	}
	return containers
}

func holdsAny(containers []container, ref object.Ref) bool {
	for _, held := range containers {
		if held.holds(ref) {
			return true
		}
	}
	return false
}
