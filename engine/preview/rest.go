package preview

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
)

// isAtRest reports whether the instance has done what it can about its present inputs. Until then, a preview shows that work too.
func (s Subject) isAtRest(ctx context.Context) bool {
	before := s.Before
	if before == nil || before.Template == nil {
		return true
	}
	instance, status := before.Instance, &before.Instance.Status
	ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady)
	synced := meta.FindStatusCondition(status.Conditions, api.ConditionSynced)
	isLeftAlone := before.Template.LeavesOut(instance) || synced != nil && synced.Reason == api.ReasonAwaitingTurn
	switch {
	case status.ObservedGeneration != instance.Generation:
		return false
	case meta.IsStatusConditionFalse(status.Conditions, api.ConditionReady) && ready.Reason != api.ReasonUnhealthy, isLeftAlone:
		return true
	case !before.Through(ctx, engine.CheckBlockers) || !isApplied(before):
		return false
	}
	awaitsCount := status.Turn != nil && !status.Turn.TakenBack && status.AppliedRevision != status.Turn.Revision
	reportsWait := awaitsCount || status.HeldPrune != nil || meta.IsStatusConditionPresentAndEqual(status.Conditions, api.ConditionApplied, metav1.ConditionUnknown)
	planning := engine.Planning{Instance: instance, Status: status, Evaluation: before, Last: before.Template, Caches: s.Caches}
	return reportsWait || planning.Observe(plan.CorrectMarks, engine.ObserveOptions{}).Intact()
}
