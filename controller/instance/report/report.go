// Package report derives the status of an instance, and when its next pass is due, from the findings of a pass. It makes no request.
package report

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/rollout/turn"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

// reporter derives a status from the findings of a pass.
// The conditions of the checks that the pass did not reach stay as they were.
type reporter struct {
	Findings
	// instance is as the pass found it.
	instance   *api.TemplateInstance
	stored     *api.InstanceStatus
	status     api.InstanceStatus
	conditions conditions.List
}

// Status returns the status that follows from the stored one and the findings.
func Status(instance *api.TemplateInstance, stored api.InstanceStatus, found Findings) api.InstanceStatus {
	r := &reporter{Findings: found, instance: instance, stored: &stored, status: stored}
	r.status.ObservedGeneration, r.status.Conditions = instance.Generation, slices.Clone(stored.Conditions)
	r.conditions = conditions.Of(&r.status.Conditions, instance.Generation)
	if r.Awaiting != nil {
		r.reportAwaiting()
		return r.status
	}
	if r.Outcome != nil {
		NoteOutcome(&r.status, *r.Outcome)
	}
	if instance.DeletionTimestamp != nil {
		r.status.HeldPrune = nil
	}
	if r.Holders != "" {
		r.status.DeletionWait = &api.DeletionWait{}
	}
	if r.Evaluation != nil && r.reportTemplate() {
		if r.Hold != NotHeld {
			r.reportHold()
		} else if r.reportInputs(); r.Matched {
			r.reportApplied()
			r.reportSynced()
		}
		r.reportSecretFields()
		r.status.Turn = turn.After(r.Turn, turn.Pass{TookTurn: r.TurnIsNew, Unrenderable: r.Evaluation.Err != nil, Applied: r.hasApplied()})
	}
	r.reportRefusal()
	r.reportReady()
	return r.status
}

func (r *reporter) reportSecretFields() {
	if r.SecretFields != nil {
		r.status.SecretFields = r.SecretFields
	}
	// A Secret that has only just been resolved is in no object, so the outputs go on although its render has failed.
	isFirstSecret := r.stored.InputsDigest != "" && !r.Reviewed && !engine.MayHoldSecrets(r.instance, r.stored)
	if template := r.Evaluation.Template; isFirstSecret && template.NeedsTrace(r.instance, &r.status) {
		r.status.SecretFields = &api.SecretFields{Kinds: template.Outputs.Kinds()}
	}
}

// reportTemplate returns whether the instance has a Template that it may use.
func (r *reporter) reportTemplate() bool {
	e := r.Evaluation
	if e.Failed(engine.FindTemplate) {
		r.conditions.Fail(api.ConditionTemplateResolved, api.ReasonTemplateNotFound, e.Err.Error())
		return false
	}
	if _, required := errors.AsType[*engine.KindRequiredError](e.Err); required {
		r.conditions.Fail(api.ConditionTemplateResolved, api.ReasonKindRequired, e.Err.Error())
		return false
	}
	r.conditions.Pass(api.ConditionTemplateResolved, api.ReasonSuccess, "")
	if e.Failed(engine.AdmitNamespace) {
		r.conditions.Fail(api.ConditionTargetNamespaceAllowed, api.ReasonNamespaceNotPermitted, e.Err.Error())
		return false
	}
	r.conditions.Pass(api.ConditionTargetNamespaceAllowed, api.ReasonSuccess, "")
	// A plan touches nothing, not even the status of each instance.
	if !r.AwaitsTurn || !e.Template.IsResolvedIn(&r.status) {
		r.status.ResolvedTemplateRef = &api.ResolvedTemplate{Name: e.Template.Name, Namespace: e.Template.Namespace, Generation: e.Template.Generation}
	}
	if r.UnknownRevision == nil {
		r.status.HealthTimeout, r.status.Deprecations = healthTimeout(e.Template), nil
		for _, message := range e.Template.Deprecations(r.instance) {
			r.status.Deprecations = append(r.status.Deprecations, engine.ShortDigest(message))
		}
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
	if r.NamingErr == nil {
		r.status.OutputSources = r.HeldSources
	}
	if r.Hold == Suspended {
		r.reportHeld(api.ReasonSuspended, "spec.suspend is set")
		return
	}
	if r.Hold == AwaitingDependencies {
		r.reportHeld(api.ReasonDependencyNotReady, r.Wait.Message)
		r.dropStaleChecks()
		r.conditions.Remove(api.ConditionApplied)
		return
	}
	if r.Hold == RevisionNotStored {
		r.reportHeld(api.ReasonRevisionNotStored, r.UnknownRevision.Error()+"; the instance is left as it is until its turn")
		return
	}
	if r.Hold == AwaitingTurn {
		r.reportHeld(api.ReasonAwaitingTurn, "its parameters suit only the Template's coming revision, so the instance is left as it is until its turn in the rollout; "+
			"on its present revision, "+r.Evaluation.Err.Error())
		r.dropStaleChecks()
		return
	}
	if r.EndsHolds && r.Outcome != nil {
		NotePrunes(&r.status, &r.instance.Status, *r.Outcome)
	}
	r.reportFrozen()
	r.dropStaleChecks()
	// A failure that left its mark on no object was that of an edit which has been undone.
	applied := r.conditions.Get(api.ConditionApplied)
	if applied.Status == metav1.ConditionUnknown || applied.Reason == api.ReasonApplyFailed && !r.listsFailedObject() {
		r.conditions.Remove(api.ConditionApplied)
	}
}

func (r *reporter) listsFailedObject() bool {
	return slices.ContainsFunc(r.status.RenderedResources, func(entry api.RenderedResource) bool { return entry.Status != "" })
}

// dropStaleChecks removes the failures and waits of inputs that no longer count, since nothing would clear them.
func (r *reporter) dropStaleChecks() {
	for _, check := range []string{api.ConditionParametersValid, api.ConditionRendered} {
		if r.conditions.Get(check).Status != metav1.ConditionTrue {
			r.conditions.Remove(check)
		}
	}
}

func (r *reporter) reportFrozen() {
	message := api.MessageFrozen + ": sync.mode is off, so only an edit of its parameters or templateRef is applied"
	if changed := changedSince(engine.AppliedSpecIn(&r.status), engine.SpecOf(r.instance, r.Evaluation.Template)); changed != "" && r.UnknownRevision == nil {
		message += "; " + changed
	}
	if r.reportLosses("; " + message) {
		r.conditions.Remove(api.ConditionParameterWatchesActive)
	} else {
		r.reportHeld(api.ReasonFrozen, message)
	}
}

// changedSince says what a frozen instance is missing, or "".
func changedSince(applied, current engine.AppliedSpec) string {
	switch spec, template := applied.Instance != current.Instance, applied.Template != current.Template; {
	case spec && template:
		return "its spec and its Template have changed since"
	case spec:
		return "its spec has changed since"
	case template:
		return "its Template has changed since"
	}
	return ""
}

func (r *reporter) reportHeld(reason, message string) {
	r.conditions.Fail(api.ConditionSynced, reason, message+r.watchNote())
	r.conditions.Remove(api.ConditionParameterWatchesActive)
}

func (r *reporter) watchNote() string {
	if r.ObjectsUnwatched == nil {
		return ""
	}
	return "; a rendered kind is not watched: " + r.ObjectsUnwatched.Error()
}

func (r *reporter) reportInputs() {
	e := r.Evaluation
	r.status.Conditions = slices.DeleteFunc(r.status.Conditions, conditions.ReportsHold)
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
	r.status.Generated = r.Generated
	if awaited, paused := engine.AwaitedValue(e.Read); paused && e.Passed >= engine.RenderObjects {
		r.conditions.Set(api.ConditionRendered, metav1.ConditionUnknown, api.ReasonProgressing, fmt.Sprintf(
			"waiting for output %q to have a value for %q; its object must be in a complete document above", awaited.Field, awaited.Key))
	} else if e.Passed >= engine.RenderObjects || r.Matched {
		r.conditions.Pass(api.ConditionRendered, api.ReasonSuccess, "")
	}
	if e.Failed(engine.RenderObjects) {
		r.failRender(e.Err)
	} else if _, invalid := errors.AsType[*marks.PolicyError](e.Err); invalid {
		r.conditions.Fail(api.ConditionApplied, api.ReasonInvalidDeletionPolicy, r.Redact(e.Err.Error()))
	} else if e.Err != nil {
		r.conditions.Fail(api.ConditionApplied, api.ReasonApplyFailed, r.Redact(e.Err.Error()))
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
	case len(r.Evaluation.Template.SourcesOf(r.instance)) == 0:
		r.conditions.Remove(api.ConditionParameterWatchesActive)
	case r.SourcesUnwatched == nil:
		r.conditions.Pass(api.ConditionParameterWatchesActive, api.ReasonWatchesActive, "")
	default:
		reason := api.ReasonWatchesPending
		if informers.IsRefusal(r.SourcesUnwatched) {
			reason = api.ReasonWatchesInactive
		}
		r.conditions.Fail(api.ConditionParameterWatchesActive, reason, "a source is polled, not watched: "+r.SourcesUnwatched.Error())
	}
}

// reportRefusal leaves the refusals of a held or deleted instance to Ready, since nothing would clear another condition.
func (r *reporter) reportRefusal() {
	problems, unresolved := errors.AsType[resolve.Problems](r.Refusal)
	switch {
	case r.Refusal == nil || r.Hold != NotHeld || r.instance.DeletionTimestamp != nil:
	case unresolved:
		r.conditions.Fail(api.ConditionParametersValid, problems[0].Reason, problems.Error())
	case IsFinal(r.Refusal):
		r.failRender(r.Refusal)
	case r.Evaluation != nil && r.Evaluation.Passed < engine.ResolveParameters:
		// It came before the pass could tell whether the instance is held.
	default:
		r.conditions.Fail(api.ConditionApplied, api.ReasonApplyFailed, r.Redact(r.Refusal.Error()))
	}
}
