package instance

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

// reporter derives a status from the findings of a pass. It makes no request.
// The conditions of the checks that the pass did not reach stay as they were.
type reporter struct {
	findings
	// instance is as the pass found it.
	instance   *api.TemplateInstance
	status     api.InstanceStatus
	conditions conditions.List
}

// report returns the status that follows from the stored one and the findings.
func report(instance *api.TemplateInstance, stored api.InstanceStatus, found findings) api.InstanceStatus {
	r := &reporter{findings: found, instance: instance, status: stored}
	r.status.ObservedGeneration, r.status.Conditions = instance.Generation, slices.Clone(stored.Conditions)
	r.conditions = conditions.Of(&r.status.Conditions, instance.Generation)
	if r.outcome != nil {
		r.status.RenderedResources = r.outcome.Inventory
		r.status.KeepsGenerated = r.status.KeepsGenerated || r.outcome.KeptAny && len(r.status.Generated) > 0
	}
	if r.evaluation != nil && r.reportTemplate() {
		if r.hold != notHeld {
			r.reportHold()
		} else if r.reportInputs(); r.matched {
			r.reportApplied()
			r.reportSynced()
		}
		if r.status.Turn = r.following.turn.DeepCopy(); r.status.Turn != nil {
			r.status.Turn.Reported = true
			r.status.Turn.Unplanned = r.status.Turn.Unplanned || r.following.isNew && r.evaluation.Err != nil
		}
	}
	r.reportRefusal()
	r.reportReady()
	return r.status
}

// reportTemplate returns whether the instance has a Template that it may use.
func (r *reporter) reportTemplate() bool {
	e := r.evaluation
	if e.Failed(engine.FindTemplate) {
		r.conditions.Fail(api.ConditionTemplateResolved, api.ReasonTemplateNotFound, e.Err.Error())
		return false
	}
	r.conditions.Pass(api.ConditionTemplateResolved, api.ReasonSuccess, "")
	if e.Failed(engine.AdmitNamespace) {
		r.conditions.Fail(api.ConditionTargetNamespaceAllowed, api.ReasonNamespaceNotPermitted, e.Err.Error())
		return false
	}
	r.conditions.Pass(api.ConditionTargetNamespaceAllowed, api.ReasonSuccess, "")
	// A plan touches nothing, not even the status of each instance.
	if !r.following.awaitsTurn() || !e.Template.IsResolvedIn(&r.status) {
		r.status.ResolvedTemplateRef = &api.ResolvedTemplate{Name: e.Template.Name, Namespace: e.Template.Namespace, Generation: e.Template.Generation}
	}
	if r.following.unknown == nil {
		r.status.HealthTimeout = healthTimeout(e.Template)
	}
	if r.status.FirstAppliedAt == nil && appliedByVendor(&r.instance.Status) && e.Template.IsOff() {
		r.status.FirstAppliedAt = new(conditions.Now())
	}
	return true
}

func healthTimeout(template *engine.Template) *metav1.Duration {
	if template.Spec.Health == nil {
		return nil
	}
	return template.Spec.Health.Timeout
}

func (r *reporter) reportHold() {
	if r.namingErr == nil {
		r.status.OutputSources = r.heldSources
	}
	if r.hold == suspended {
		r.reportHeld(api.ReasonSuspended, "spec.suspend is set")
		return
	}
	if r.hold == revisionNotStored {
		r.reportHeld(api.ReasonRevisionNotStored, r.following.unknown.Error()+"; the instance is left as it is until its turn")
		return
	}
	r.reportFrozen()
	// These failures and waits are about inputs that no longer count, and nothing would clear them.
	for _, check := range []string{api.ConditionParametersValid, api.ConditionRendered} {
		if r.conditions.Get(check).Status != metav1.ConditionTrue {
			r.conditions.Remove(check)
		}
	}
	if r.conditions.Get(api.ConditionApplied).Status == metav1.ConditionUnknown {
		r.conditions.Remove(api.ConditionApplied)
	}
}

func (r *reporter) reportFrozen() {
	message, current := "sync.mode is off, so changes are no longer applied", specDigest(r.instance, r.evaluation.Template)
	if r.status.AppliedSpec == "" {
		// An older release did not note it, so changes count from now.
		r.status.AppliedSpec = current
	}
	if template := r.evaluation.Template; r.status.AppliedRevision == "" && template.Generation == 1 {
		// Nor did it note the revision, which is certain only for a Template that was never edited.
		r.status.AppliedRevision = template.Revision
	}
	if changed := changedSince(r.status.AppliedSpec, current); changed != "" && r.following.unknown == nil {
		message += "; " + changed
	}
	r.reportHeld(api.ReasonFrozen, message)
}

func (r *reporter) reportHeld(reason, message string) {
	r.conditions.Fail(api.ConditionSynced, reason, message+r.watchNote())
	r.conditions.Remove(api.ConditionParameterWatchesActive)
}

func reportsHold(condition metav1.Condition) bool {
	return condition.Type == api.ConditionSynced && conditions.IsHold(condition.Reason)
}

func (r *reporter) watchNote() string {
	if r.objectsUnwatched == nil {
		return ""
	}
	return "; a rendered kind is not watched: " + r.objectsUnwatched.Error()
}

func (r *reporter) reportInputs() {
	e := r.evaluation
	r.status.Conditions = slices.DeleteFunc(r.status.Conditions, reportsHold)
	if problems, failed := errors.AsType[resolve.Problems](e.Err); failed {
		r.reportSourceWatches()
		r.conditions.Fail(api.ConditionParametersValid, problems[0].Reason, problems.Error())
	}
	if e.Passed < engine.ResolveParameters {
		return
	}
	r.reportSourceWatches()
	r.status.ResolvedParameters, r.status.MatchedNamespaces = e.Inputs.Status, e.Inputs.MatchedNamespaces
	r.conditions.Pass(api.ConditionParametersValid, api.ReasonAllParametersResolved, "")
	r.status.Generated = r.generated.saved(r.status.Generated)
	if awaited, paused := engine.AwaitedValue(e.Read); paused && e.Passed >= engine.RenderObjects {
		r.conditions.Set(api.ConditionRendered, metav1.ConditionUnknown, api.ReasonProgressing, fmt.Sprintf(
			"waiting for output %q to have a value for %q; its object must be in a complete document above", awaited.Field, awaited.Key))
	} else if e.Passed >= engine.RenderObjects || r.matched {
		r.conditions.Pass(api.ConditionRendered, api.ReasonSuccess, "")
	}
	if e.Failed(engine.RenderObjects) {
		r.failRender(e.Err)
	} else if _, invalid := errors.AsType[*marks.PolicyError](e.Err); invalid {
		r.conditions.Fail(api.ConditionApplied, api.ReasonInvalidDeletionPolicy, r.redact(e.Err.Error()))
	} else if e.Err != nil {
		r.conditions.Fail(api.ConditionApplied, api.ReasonApplyFailed, r.redact(e.Err.Error()))
	}
}

func (r *reporter) failRender(err error) {
	reason := api.ReasonTemplateExecutionFailed
	if failure, final := errors.AsType[*render.Error](err); final && failure.Limit {
		reason = api.ReasonRenderLimitExceeded
	}
	r.conditions.Fail(api.ConditionRendered, reason, err.Error())
}

func (r *reporter) reportSourceWatches() {
	switch {
	case !slices.ContainsFunc(r.instance.Spec.Parameters, func(parameter api.Parameter) bool { return parameter.ValueFrom != nil }):
		r.conditions.Remove(api.ConditionParameterWatchesActive)
	case r.sourcesUnwatched == nil:
		r.conditions.Pass(api.ConditionParameterWatchesActive, api.ReasonWatchesActive, "")
	default:
		reason := api.ReasonWatchesPending
		if informers.IsRefusal(r.sourcesUnwatched) {
			reason = api.ReasonWatchesInactive
		}
		r.conditions.Fail(api.ConditionParameterWatchesActive, reason, "a source is polled, not watched: "+r.sourcesUnwatched.Error())
	}
}

// reportRefusal leaves the refusals of a held or deleted instance to Ready, since nothing would clear another condition.
func (r *reporter) reportRefusal() {
	problems, unresolved := errors.AsType[resolve.Problems](r.refusal)
	switch {
	case r.refusal == nil || r.hold != notHeld || r.instance.DeletionTimestamp != nil:
	case unresolved:
		r.conditions.Fail(api.ConditionParametersValid, problems[0].Reason, problems.Error())
	case isFinal(r.refusal):
		r.failRender(r.refusal)
	default:
		r.conditions.Fail(api.ConditionApplied, api.ReasonApplyFailed, r.redact(r.refusal.Error()))
	}
}
