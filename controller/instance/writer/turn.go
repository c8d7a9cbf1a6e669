package writer

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/rollout/turn"
	"github.com/templet-io/templet/internal/object"
)

// afterWrite tells those who wait for a status that has just been stored. No watch does, since it is our own write.
func (w *Writer) afterWrite(before, after *api.InstanceStatus) {
	counted := func(status *api.InstanceStatus) bool { return status.Turn != nil && status.Turn.CountedGeneration != 0 }
	newlyCounted := counted(after) && (!counted(before) || before.Turn.Revision != after.Turn.Revision)
	if newlyCounted && after.AppliedRevision != after.Turn.Revision {
		w.config.Wake(w.key)
	}
	if !Moved(before, after) {
		return
	}
	w.config.WakeNeighbours(w.key)
	if ref := after.ResolvedTemplateRef; ref != nil {
		w.config.Moved(object.Key{Namespace: ref.Namespace, Name: ref.Name})
	}
}

// Moved reports whether an instance counts differently for its Template.
func Moved(before, after *api.InstanceStatus) bool { return standingOf(before) != standingOf(after) }

// standing is what a Template's counts and its rollout read in an instance's status.
type standing struct {
	template                api.ResolvedTemplate
	ready, healthy, reason  string
	applied                 metav1.ConditionStatus
	appliedRevision, inputs string
	generation              int64
	// synced is the reason, which says whether the instance is left alone.
	synced  string
	overdue bool
	turn    api.Turn
}

func standingOf(status *api.InstanceStatus) standing {
	list := conditions.Of(&status.Conditions, 0)
	ready := list.Get(api.ConditionReady)
	s := standing{
		ready: string(ready.Status), reason: ready.Reason, healthy: string(list.Get(api.ConditionHealthy).Status),
		appliedRevision: status.AppliedRevision, inputs: status.InputsDigest, generation: status.ObservedGeneration,
		applied: list.Get(api.ConditionApplied).Status, synced: list.Get(api.ConditionSynced).Reason,
	}
	if status.ResolvedTemplateRef != nil {
		s.template = *status.ResolvedTemplateRef
	}
	if status.Turn != nil {
		s.turn, s.overdue = *status.Turn, turn.IsOverdue(status.Turn)
		s.turn.HealthySince, s.turn.StartedAt, s.turn.OverdueAt = nil, nil, nil
	}
	return s
}
