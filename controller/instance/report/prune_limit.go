package report

import (
	"fmt"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/events"
)

const (
	// pruneBucket joins the deletions that are close in time, so that the list stays short.
	pruneBucket  = 30 * time.Second
	maxHeldNames = 50
)

// notePrunes starts from the status that the pass found, since an outcome covers the whole pass.
func notePrunes(status, found *api.InstanceStatus, outcome plan.Outcome) {
	if status.HeldPrune = nil; outcome.HeldPrune != nil {
		held := outcome.HeldPrune
		status.HeldPrune = &api.HeldPrune{ID: held.ID, Count: int32(len(held.Objects)), OutOf: int32(held.OutOf)}
		for _, ref := range held.Objects[:min(len(held.Objects), maxHeldNames)] {
			status.HeldPrune.Objects = append(status.HeldPrune.Objects, ref.String())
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

func describeHeldPrune(held *plan.HeldPrune, unplanned bool) string {
	why := "it would pass the prune limit"
	if unplanned {
		why = "the instance could not be planned when its revision was rolled out"
	}
	return fmt.Sprintf("pruning is held, because %s: %d to delete: %s; to let exactly these go, annotate the instance with %s=%s",
		why, len(held.Objects), events.SomeOf(held.Objects), api.AnnotationApprove, held.ID)
}
