package writer

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// countTurn notes in a status when the instance has been healthy on its new revision for
// minHealthy. It returns how long that still takes.
func countTurn(template *engine.Template, status *api.InstanceStatus) (recheck time.Duration) {
	stored := status.Turn
	if stored != nil && stored.TakenBack {
		if status.AppliedRevision == stored.From && status.Phase == api.PhaseReady && meta.IsStatusConditionTrue(status.Conditions, api.ConditionHealthy) {
			status.Turn = nil
		}
		return 0
	}
	awaitsCount := stored != nil && stored.Reported && stored.CountedGeneration == 0
	rollsOut := template != nil && template.Spec.Rollout != nil
	if !awaitsCount || !rollsOut || template.Revision != stored.Revision {
		return 0
	}
	turn, list := *stored, conditions.Of(&status.Conditions, status.ObservedGeneration)
	status.Turn = &turn
	// After a failure to render or apply, the healthy objects are those of the old revision.
	ready := list.Get(api.ConditionReady)
	failed := ready.Status == metav1.ConditionFalse && ready.Reason != api.ReasonPruneHeld
	if failed || list.Get(api.ConditionHealthy).Status != metav1.ConditionTrue || slices.ContainsFunc(status.Conditions, conditions.ReportsHold) {
		turn.HealthySince = nil
		return 0
	}
	if turn.HealthySince == nil {
		turn.HealthySince = new(metav1.NewMicroTime(time.Now().Truncate(time.Microsecond)))
	}
	if minHealthy := template.Spec.Rollout.MinHealthy; minHealthy != nil {
		if recheck = time.Until(turn.HealthySince.Add(minHealthy.Duration)); recheck > 0 {
			return recheck
		}
	}
	turn.HealthySince, turn.CountedGeneration = nil, status.ObservedGeneration
	return 0
}

// mergeTurn keeps what the outputs path has noted since a pass read the turn.
func mergeTurn(stored, fromPass *api.Turn) *api.Turn {
	if stored == nil || fromPass == nil {
		return fromPass
	}
	if stored.Revision != fromPass.Revision || stored.From != fromPass.From || stored.TakenBack != fromPass.TakenBack {
		return fromPass
	}
	merged := *stored
	merged.Reported = stored.Reported || fromPass.Reported
	return &merged
}

// afterWrite tells those who wait for a status that has just been stored. No watch does, since it is our own write.
func (w *Writer) afterWrite(before, after *api.InstanceStatus) {
	counted := func(status *api.InstanceStatus) bool { return status.Turn != nil && status.Turn.CountedGeneration != 0 }
	newlyCounted := counted(after) && (!counted(before) || before.Turn.Revision != after.Turn.Revision)
	if newlyCounted && after.AppliedRevision != after.Turn.Revision {
		w.config.Wake(w.key)
	}
	if ref := after.ResolvedTemplateRef; ref != nil && Moved(before, after) {
		w.config.Moved(object.Key{Namespace: ref.Namespace, Name: ref.Name})
	}
}

// Moved reports whether an instance counts differently for its Template.
func Moved(before, after *api.InstanceStatus) bool { return standingOf(before) != standingOf(after) }

// standing is what a Template's counts and its rollout read in an instance's status.
type standing struct {
	template                api.ResolvedTemplate
	ready, healthy, reason  string
	appliedRevision, inputs string
	generation              int64
	turn                    api.Turn
}

func standingOf(status *api.InstanceStatus) standing {
	list := conditions.Of(&status.Conditions, 0)
	ready := list.Get(api.ConditionReady)
	s := standing{
		ready: string(ready.Status), reason: ready.Reason, healthy: string(list.Get(api.ConditionHealthy).Status),
		appliedRevision: status.AppliedRevision, inputs: status.InputsDigest, generation: status.ObservedGeneration,
	}
	if status.ResolvedTemplateRef != nil {
		s.template = *status.ResolvedTemplateRef
	}
	if status.Turn != nil {
		s.turn, s.turn.HealthySince, s.turn.StartedAt = *status.Turn, nil, nil
	}
	return s
}
