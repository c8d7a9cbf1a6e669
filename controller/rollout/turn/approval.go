package turn

import (
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/engine"
)

// PassedOver returns status.passedOver for a pass with this turn. As an instance resumes, that becomes the revision
// whose plan did not show it: the one that is under way with an approval, or else the stable one.
func PassedOver(instance *api.TemplateInstance, template *engine.Template, turn *api.Turn) string {
	status, rollout := &instance.Status, template.Status.Rollout
	resumes := wasLeftOut(status)
	// A rollout may have ended between a backup and its restore.
	restored := status.FirstAppliedAt.Before(&instance.CreationTimestamp) && turn == nil && status.PassedOver == ""
	mayLoseObjects := rollout != nil && template.IsResolvedIn(status) && len(status.RenderedResources) > 0 && !template.Holds(instance)
	if !mayLoseObjects || !resumes && !restored {
		return status.PassedOver
	}
	revision := template.StableRevision()
	if resumes && rollout.Approved {
		revision = rollout.Revision
	}
	hadTurn := turn != nil && turn.Revision == revision && status.Turn != nil && status.Turn.Revision == revision
	if hadTurn || revision == status.AppliedRevision {
		return status.PassedOver
	}
	return revision
}

// wasLeftOut reports whether the last pass has found the instance suspended, frozen or in a refused namespace.
func wasLeftOut(status *api.InstanceStatus) bool {
	synced := conditions.Of(&status.Conditions, 0).Get(api.ConditionSynced)
	return synced.Reason == api.ReasonSuspended || engine.SaysFrozen(synced) || meta.IsStatusConditionFalse(status.Conditions, api.ConditionTargetNamespaceAllowed)
}

// NeedsOwnApproval reports whether the instance is on its way to a revision whose risks no plan has shown:
// it could not be rendered at its turn, or the rollout has passed it over.
func NeedsOwnApproval(instance *api.TemplateInstance, template *engine.Template, turn *api.Turn) bool {
	if !asksForApproval(template) {
		return false
	}
	status := &instance.Status
	leavesOldRevision := status.AppliedRevision != template.StableRevision()
	switch {
	case template.Thaws(instance) && leavesOldRevision:
		return true
	case turn == nil:
		return status.PassedOver != "" && leavesOldRevision
	}
	unplanned := turn.Unplanned || turn.Revision == status.PassedOver
	return unplanned && !turn.TakenBack && status.AppliedRevision != turn.Revision
}

func asksForApproval(template *engine.Template) bool {
	return template.Spec.Rollout != nil && template.Spec.Rollout.Approval != api.ApprovalNever
}

// EndPassOver clears status.passedOver once the instance is healthy on that revision. Only then have its children taken the change.
func EndPassOver(status *api.InstanceStatus) {
	if status.PassedOver == status.AppliedRevision && meta.IsStatusConditionTrue(status.Conditions, api.ConditionHealthy) {
		status.PassedOver = ""
	}
}

// PassedOverAbove reports whether a parent is passing on a revision whose plan showed neither it nor its children.
func PassedOverAbove(instance *api.TemplateInstance, find engine.FindInstance, templateOf func(*api.TemplateInstance) *engine.Template) bool {
	for ancestor := range find.Ancestors(instance) {
		template, status := templateOf(ancestor), &ancestor.Status
		if template != nil && asksForApproval(template) && status.PassedOver == template.Followed(status) {
			return true
		}
	}
	return false
}

// ApprovedAbove returns the risks that a person has approved for the change which a parent's turn is making to the instance.
func ApprovedAbove(instance *api.TemplateInstance, find engine.FindInstance, templateOf func(*api.TemplateInstance) *engine.Template) (risks []string) {
	if synced := conditions.Of(&instance.Status.Conditions, 0).Get(api.ConditionSynced); synced.Reason == api.ReasonSuspended {
		// No plan has shown it.
		return nil
	}
	for ancestor := range find.Ancestors(instance) {
		if template := templateOf(ancestor); template != nil && isPassingOn(ancestor, template) {
			risks = append(risks, template.Status.Rollout.ApprovedRisks...)
		}
	}
	return risks
}

// isPassingOn reports whether a parent's planned change is still on its way to its children. It is not healthy until they have taken that.
func isPassingOn(parent *api.TemplateInstance, template *engine.Template) bool {
	turn, rollout := template.OpenTurn(&parent.Status), template.Status.Rollout
	if turn == nil || rollout == nil || turn.Revision != rollout.Revision {
		return false
	}
	if parent.Spec.Suspend {
		// Its turn never ends, and would consent to whatever its children drop meanwhile.
		return false
	}
	planned := !turn.Unplanned && parent.Status.PassedOver != turn.Revision && !engine.ChangedByOwner(parent, turn)
	return planned && turn.HealthySince == nil && turn.CountedGeneration == 0 && turn.OverdueAt == nil
}
