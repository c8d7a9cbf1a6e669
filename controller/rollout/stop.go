package rollout

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// HasStopped reports whether failures have ended a rollout. Only a person starts it again.
func HasStopped(status *api.RolloutStatus) bool {
	return status.Phase == api.PhasePaused || engine.GoesBack(status)
}

// wasEdited reports whether the spec has changed since the rollout stopped. A restore and a deletion change the generation too.
func wasEdited(template *engine.Template, status *api.RolloutStatus) bool {
	return status.StoppedGeneration != template.Generation && status.StoppedSpec != engine.ShortDigest(template.Spec)
}

func (o *round) stop(failures []member, allowed int, canRollBack bool) {
	first := slices.MinFunc(failures, byName)
	status, outcome := o.status, "the updated instances stay as they are"
	status.Phase, status.StoppedGeneration, status.StoppedSpec = api.PhasePaused, o.template.Generation, engine.ShortDigest(o.template.Spec)
	if o.template.Spec.Rollout.OnFailure == api.OnFailureRollBack {
		if outcome += ", because the stable revision is not stored, or its chart has been pushed again"; canRollBack {
			status.Phase, outcome = api.PhaseRollingBack, "the updated instances go back to the stable revision"
		}
	}
	// The instance's message may quote its values, which the Template's readers need not be allowed to see.
	detail := "its status has the message"
	if first.failure.overdue {
		detail = "it had not been healthy for minHealthy by the deadline of its turn"
	}
	status.StoppedBecause = fmt.Sprintf("%d failed on the new revision, and maxFailures is %d, so %s; edit the Template to go on. %s: %s; %s",
		len(failures), allowed, outcome, first.key, first.failure.reason, detail)
}

// followStop derives the phase and the message of a rollout that has stopped.
func (f Fleet) followStop(status *api.RolloutStatus) {
	if status.Phase == api.PhasePaused {
		status.Message = fmt.Sprintf("%s. To accept the failures and go on, run \"templet approve\", which annotates the Template with %s=%s",
			status.StoppedBecause, api.AnnotationApprove, engine.PauseID(status))
		return
	}
	away := slices.DeleteFunc(slices.Clone(f.Instances), func(instance *api.TemplateInstance) bool { return isBack(instance, f.Template) })
	if status.Phase, status.Message = api.PhaseRolledBack, status.StoppedBecause; len(away) == 0 {
		return
	}
	// One that needs a person comes first.
	first := slices.MinFunc(away, func(a, b *api.TemplateInstance) int {
		return cmp.Or(cmp.Compare(obstacleOf(b, f.Template), obstacleOf(a, f.Template)), cmp.Compare(object.KeyOf(a).String(), object.KeyOf(b).String()))
	})
	status.Phase = api.PhaseRollingBack
	status.Message += fmt.Sprintf(". Waiting for %d to be back, such as %s", len(away), object.KeyOf(first))
	if obstacle := obstacleOf(first, f.Template); obstacle != "" {
		status.Message += ", which " + obstacle
	}
}

// isBack reports whether a rollback has nothing left to do for an instance.
func isBack(instance *api.TemplateInstance, template *engine.Template) bool {
	taken := instance.Status.Turn
	hadTurn := taken != nil && taken.From == template.StableRevision()
	if !hadTurn || !IsUser(instance, template) || instance.DeletionTimestamp != nil || engine.AwaitsDependencies(&instance.Status) {
		return true
	}
	failsAnyway := (taken.Excused || engine.ChangedByOwner(instance, taken)) && meta.IsStatusConditionFalse(instance.Status.Conditions, api.ConditionReady)
	return taken.Returned || taken.TakenBack && failsAnyway && !template.Holds(instance)
}

// obstacleOf says why an instance gets no further without a person, or returns "".
func obstacleOf(instance *api.TemplateInstance, template *engine.Template) string {
	ready, synced := meta.FindStatusCondition(instance.Status.Conditions, api.ConditionReady), meta.FindStatusCondition(instance.Status.Conditions, api.ConditionSynced)
	switch {
	case instance.Spec.Suspend:
		return "is suspended"
	case template.Holds(instance):
		return "is frozen by sync.mode"
	case synced != nil && synced.Reason == api.ReasonRevisionNotStored:
		return "has " + synced.Reason
	case meta.IsStatusConditionFalse(instance.Status.Conditions, api.ConditionReady):
		return "fails with " + ready.Reason
	}
	return ""
}
