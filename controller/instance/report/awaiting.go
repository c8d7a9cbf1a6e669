package report

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
)

// Awaiting is why an instance has not taken over from another kind yet.
type Awaiting struct {
	Reason, Message string
	// Retry is set when no watch may tell that this has changed.
	Retry bool
}

// reportAwaiting leaves out the checks, whose conditions come with the giver's status.
func (r *reporter) reportAwaiting() {
	r.status.Conditions = slices.DeleteFunc(r.status.Conditions, func(condition metav1.Condition) bool {
		return condition.Type != api.ConditionReady && condition.Type != api.ConditionStalled
	})
	ready := metav1.ConditionUnknown
	if r.status.Phase = api.PhaseProgressing; r.Awaiting.Reason == api.ReasonTakeOverFailed {
		r.status.Phase, ready = api.PhaseFailed, metav1.ConditionFalse
	}
	r.conditions.Set(api.ConditionReady, ready, r.Awaiting.Reason, r.Awaiting.Message)
	r.conditions.StallIfFailed()
}

// FirstOf returns the first of the failures to write to an instance's objects, in words that quote no Secret.
func FirstOf(failures []plan.Failure, instance *api.TemplateInstance) error {
	first := (&reporter{instance: instance, status: instance.Status}).withoutServerWords(failures)[0]
	return fmt.Errorf("%s: %w", first.Ref, first.Err)
}
