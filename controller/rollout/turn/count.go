package turn

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/engine"
)

// Grace is how long a failure must last to count. One that a retry cures must not stop a fleet.
const Grace = 3 * time.Second

// IsOverdue reports whether a turn has missed its deadline. An instance that was healthy within Grace of that, as after
// an outage or a suspension, has not, for as long as it stays healthy.
func IsOverdue(turn *api.Turn) bool {
	return turn.OverdueAt != nil && (turn.HealthySince == nil || turn.HealthySince.After(turn.OverdueAt.Add(Grace)))
}

// Deadline is when the turn in a status must have counted.
func Deadline(template *engine.Template, status *api.InstanceStatus) time.Time {
	// The stored time is rounded down to a second.
	return ptr.Deref(status.Turn.StartedAt, metav1.Time{}).Add(time.Second + plan.Timeout(status) + minHealthy(template))
}

func minHealthy(template *engine.Template) time.Duration {
	return ptr.Deref(template.Spec.Rollout.MinHealthy, metav1.Duration{}).Duration
}

// Count notes in a status that the instance has been healthy on its new revision for minHealthy, or that it has missed
// its deadline. It returns how long it is until the next of those. Before is the stored status, and the Template is the one
// that the instance follows.
//
// For example, the timeout is 10 s and minHealthy is 6 s, so the deadline is at 16 s. An instance that is healthy
// from 9 s on counts at 15 s, however often its sources change. One that is healthy for 2 s at a time is overdue when
// it is next not healthy after 16 s.
func Count(template *engine.Template, before, status *api.InstanceStatus, now time.Time) (recheck time.Duration) {
	stored := status.Turn
	if stored != nil && stored.TakenBack {
		if stored.Returned && status.Phase == api.PhaseReady && meta.IsStatusConditionTrue(status.Conditions, api.ConditionHealthy) {
			status.Turn = nil
		}
		return 0
	}
	awaitsCount := stored != nil && stored.Reported && stored.CountedGeneration == 0
	rollsOut := template != nil && template.Spec.Rollout != nil
	if !awaitsCount || !rollsOut || template.Revision != stored.Revision || template.StableRevision() != stored.From {
		return 0
	}
	turn := *stored
	if status.Turn = &turn; isInterrupted(status) {
		turn.HealthySince = nil
		return 0
	}
	works := followHealth(&turn, before, status, now)
	deadline := Deadline(template, status)
	if now.Before(deadline) {
		// An edit of the Template may have given it more time.
		turn.OverdueAt = nil
	}
	due := deadline
	if turn.HealthySince != nil {
		enough := turn.HealthySince.Add(minHealthy(template))
		if works {
			due = enough
		} else if applyEnds := enough.Add(Grace); applyEnds.After(deadline) {
			due = applyEnds
		}
	}
	switch {
	case now.Before(due):
		return due.Sub(now)
	case works:
		turn.HealthySince, turn.OverdueAt, turn.CountedGeneration = nil, nil, status.ObservedGeneration
	default:
		turn.HealthySince, turn.OverdueAt = nil, cmp.Or(turn.OverdueAt, new(metav1.NewTime(now.Truncate(time.Second))))
	}
	return 0
}

// isInterrupted reports whether an instance is left alone in its turn. One that has frozen on the new revision is not.
func isInterrupted(status *api.InstanceStatus) bool {
	synced := conditions.Of(&status.Conditions, 0).Get(api.ConditionSynced)
	frozenOnIt := synced.Reason == api.ReasonFrozen && status.AppliedRevision == status.Turn.Revision
	return conditions.IsHold(synced.Reason) && !frozenOnIt
}

// followHealth starts or ends the time for which the instance has been healthy, and reports whether it works right now.
// The progress that follows templet's own apply, as of a changed source, does not end that time.
func followHealth(turn *api.Turn, before, status *api.InstanceStatus, now time.Time) (works bool) {
	list := conditions.Of(&status.Conditions, 0)
	ready, healthy := list.Get(api.ConditionReady), list.Get(api.ConditionHealthy).Status
	// After a failure to render or apply, the healthy objects may be those of the old revision.
	failed := ready.Status == metav1.ConditionFalse && !engine.AwaitsDeletion(ready.Reason)
	works = healthy == metav1.ConditionTrue && !failed
	lostHealth := healthy != metav1.ConditionTrue && meta.IsStatusConditionTrue(before.Conditions, api.ConditionHealthy)
	switch {
	case works && turn.HealthySince == nil:
		turn.HealthySince = new(metav1.NewMicroTime(now.Truncate(time.Microsecond)))
	case healthy == metav1.ConditionFalse, lostHealth && !beginsApply(before, status):
		turn.HealthySince = nil
	}
	return works
}

func beginsApply(before, status *api.InstanceStatus) bool {
	sameInputs := before.InputsDigest == status.InputsDigest && slices.Equal(before.LiveValues, status.LiveValues)
	return !sameInputs || !slices.Equal(before.RenderedResources, status.RenderedResources)
}
