package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/events"
)

const (
	// pruneBucket joins the deletions that are close in time, so that the list stays short.
	pruneBucket  = 30 * time.Second
	maxHeldNames = 50
)

// NotePrunes starts from the status that the pass found, since an outcome covers the whole pass.
func NotePrunes(status, found *api.InstanceStatus, outcome plan.Outcome) {
	if status.HeldPrune = nil; outcome.HeldPrune != nil {
		held := outcome.HeldPrune
		status.HeldPrune = &api.HeldPrune{ID: held.ID, Since: held.Since, Count: int32(len(held.Objects)), OutOf: int32(held.OutOf)}
		status.HeldPrune.Reasons = map[string]string{}
		for _, one := range held.Objects[:min(len(held.Objects), maxHeldNames)] {
			status.HeldPrune.Objects = append(status.HeldPrune.Objects, one.String())
			status.HeldPrune.Reasons[one.String()] = one.Why()
		}
	}
	if outcome.Pruned == 0 {
		return
	}
	recent, latest := plan.RecentPrunes(found, time.Now()), api.RecentPrune{Time: conditions.Now(), Count: int32(outcome.Pruned)}
	if last := len(recent) - 1; last >= 0 && recent[last].Time.Truncate(pruneBucket).Equal(latest.Time.Truncate(pruneBucket)) {
		recent, latest.Count = recent[:last], latest.Count+recent[last].Count
	}
	status.RecentPrunes = append(recent, latest)
}

// overLimit reports whether the prune limit holds an outcome's deletions.
func overLimit(outcome *plan.Outcome) bool {
	return outcome.HeldPrune != nil && outcome.HeldPrune.OutOf > 0
}

// holdsLoss reports whether a deletion is held for what it would lose.
func holdsLoss(outcome *plan.Outcome, matches func(inventory.Loss) bool) bool {
	return outcome != nil && outcome.HeldPrune != nil &&
		slices.ContainsFunc(outcome.HeldPrune.Objects, func(one plan.HeldObject) bool { return one.Loss != inventory.NoLoss && matches(one.Loss) })
}

// holdsRecreation reports whether an object stays in its old version until there is consent.
func holdsRecreation(outcome *plan.Outcome) bool {
	return outcome.HeldPrune != nil && slices.ContainsFunc(outcome.HeldPrune.Objects, func(one plan.HeldObject) bool { return one.Recreated })
}

func (r *reporter) describeLimit() string {
	why := "it would pass the prune limit"
	if r.NeedsOwnApproval {
		why = "the instance could not be planned when its revision, or a parent's, was rolled out"
	}
	held := r.Outcome.HeldPrune
	return fmt.Sprintf("pruning is held, because %s: %d to delete: %s; %s", why, len(held.Objects), events.SomeOf(held.Objects), r.howToApprove())
}

func (r *reporter) describeLosses() string {
	var held []string
	for _, one := range r.Outcome.HeldPrune.Objects {
		held = append(held, fmt.Sprintf("%s (%s)", one.Ref, one.Why()))
	}
	state := "no longer rendered, and kept"
	if holdsRecreation(r.Outcome) {
		state = "kept as they are, with all that is to be pruned,"
	}
	return fmt.Sprintf("%s until someone consents: %s; %s", state, events.SomeOf(held), r.howToApprove())
}

func (r *reporter) howToApprove() string {
	return fmt.Sprintf("to let exactly these go, run \"templet approve tpli/%s -n %s\", which annotates the instance with %s=%s",
		r.instance.Name, r.instance.Namespace, api.AnnotationApprove, r.Outcome.HeldPrune.ID)
}

// reportLosses leaves Ready alone, since all that is rendered is there.
func (r *reporter) reportLosses(note string) (held bool) {
	if held = holdsLoss(r.Outcome, func(inventory.Loss) bool { return true }); held {
		r.conditions.Fail(api.ConditionSynced, api.ReasonPruneHeld, r.describeLosses()+note)
	}
	return held
}
