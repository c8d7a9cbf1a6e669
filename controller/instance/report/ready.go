package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/events"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

// reportReady derives Ready and the phase from the other conditions, and from what has no condition
// of its own. Waits and health are left to the status writer, since they also change between passes.
func (r *reporter) reportReady() {
	failure, failed := r.firstFailure()
	if other, found := r.otherFailure(); found && (!failed || r.instance.DeletionTimestamp != nil) {
		failure, failed = other, true
	}
	switch {
	case failed:
		r.status.Phase = api.PhaseFailed
		r.conditions.Fail(api.ConditionReady, failure.Reason, failure.Message)
	case r.Hold != NotHeld && r.Hold != Suspended && r.Hold != Frozen && r.status.InputsDigest == "":
		synced := r.conditions.Get(api.ConditionSynced)
		r.status.Phase = api.PhaseProgressing
		r.conditions.Set(api.ConditionReady, metav1.ConditionUnknown, synced.Reason, synced.Message)
	case r.status.FirstAppliedAt == nil && r.conditions.Get(api.ConditionApplied).Type == "":
		r.status.Phase = ""
		r.conditions.Set(api.ConditionReady, metav1.ConditionUnknown, api.ReasonSuspended, "suspended before anything was applied")
	default:
		r.status.Phase = api.PhaseReady
		r.conditions.Pass(api.ConditionReady, api.ReasonReconciled, "")
	}
}

// firstFailure returns the earliest check that failed. Outputs and watches are
// not among them: the objects are in place without them.
func (r *reporter) firstFailure() (metav1.Condition, bool) {
	for _, check := range []string{
		api.ConditionTemplateResolved, api.ConditionTargetNamespaceAllowed, api.ConditionParametersValid,
		api.ConditionRendered, api.ConditionApplied,
	} {
		if condition := r.conditions.Get(check); condition.Status == metav1.ConditionFalse {
			return condition, true
		}
	}
	return metav1.Condition{}, false
}

// otherFailure returns what fails Ready although every check has passed: a delete
// or a change of marks that was refused, or a long wait for finalizers.
func (r *reporter) otherFailure() (metav1.Condition, bool) {
	if r.Holders != "" {
		return metav1.Condition{Reason: api.ReasonDeletionBlocked, Message: "its objects stay while other instances depend on it: " + r.Holders +
			"; delete those, or take this one out of their dependsOn"}, true
	}
	if r.Wait != nil && r.Wait.InCycle {
		return metav1.Condition{Reason: api.ReasonDependencyCycle, Message: r.Wait.Message}, true
	}
	if r.Refusal != nil && r.instance.DeletionTimestamp != nil {
		return metav1.Condition{Reason: api.ReasonDeletionBlocked, Message: r.Refusal.Error()}, true
	}
	if r.Refusal != nil {
		return metav1.Condition{Reason: api.ReasonApplyFailed, Message: r.Redact(r.Refusal.Error())}, true
	}
	if r.Outcome == nil {
		return metav1.Condition{}, false
	}
	failures := slices.Concat(r.Outcome.Unremoved, r.Outcome.Unmarked)
	if !r.Matched {
		failures = append(failures, r.Outcome.Unapplied...)
	}
	if len(failures) > 0 {
		return r.summarize(r.withoutServerWords(failures)), true
	}
	if message := r.waitNote(); message != "" {
		return metav1.Condition{Reason: api.ReasonDeletionBlocked, Message: message}, true
	}
	// A held instance does not try again to remove an object, so the last attempt still counts.
	last := r.conditions.Get(api.ConditionReady)
	return last, r.Hold != NotHeld && r.listsFailedObject() && last.Status == metav1.ConditionFalse
}

func (r *reporter) waitNote() string {
	deleteHookRuns := r.Outcome.Hook != nil && !r.Deadline.IsZero()
	if deleteHookRuns && (r.Outcome.Hook.Started || len(r.awaited()) == 0) {
		return fmt.Sprintf("%s; the deletion goes on at %s at the latest", describeHook(r.Outcome), r.Deadline.UTC().Format(time.RFC3339))
	}
	var overdue []object.Ref
	var until time.Time
	for _, awaited := range r.awaited() {
		if time.Since(awaited.Since) >= patience && (!awaited.ForPods || r.instance.DeletionTimestamp != nil) {
			overdue = append(overdue, awaited.Ref)
		}
		if awaited.Until.After(until) {
			until = awaited.Until
		}
	}
	if len(overdue) == 0 {
		return ""
	}
	return fmt.Sprintf("waiting for %s to go before deleting the rest, until %s at the latest",
		events.SomeOf(overdue), until.UTC().Format(time.RFC3339))
}

// withoutServerWords hides what the server said about an object that was not
// rendered in this pass. It may quote an old value of a Secret, which no redactor knows.
func (r *reporter) withoutServerWords(failures []plan.Failure) []plan.Failure {
	for i, failure := range failures {
		if refusal, ok := errors.AsType[*apierrors.StatusError](failure.Err); ok && !rbac.Denied(failure.Err) && engine.ReadsSecrets(r.instance, &r.status) {
			failures[i].Err = fmt.Errorf("the API server answered %d %s; its message could quote a Secret, and is left out",
				refusal.ErrStatus.Code, refusal.ErrStatus.Reason)
		}
	}
	return failures
}

// summarize names every failure. A refusal outranks a conflict, since it holds
// up more. A retry that meets the same failures keeps the message it had.
func (r *reporter) summarize(failures []plan.Failure) metav1.Condition {
	last := r.conditions.Get(api.ConditionReady)
	repeated := r.status.InputsDigest == r.instance.Status.InputsDigest
	summary := metav1.Condition{Reason: failures[0].Reason}
	var message strings.Builder
	for _, failure := range failures {
		if failure.Reason == api.ReasonApplyFailed {
			summary.Reason = failure.Reason
		}
		if message.Len() <= conditions.MaxMessageBytes {
			fmt.Fprintf(&message, "; %s: %s", failure.Ref, r.Redact(failure.Err.Error()))
			repeated = repeated && strings.Contains(last.Message, failure.Ref.String()+":")
		}
	}
	summary.Message = strings.TrimPrefix(message.String(), "; ")
	// A cut message ends wherever the server's order put the cut.
	bothCut := len(summary.Message) > conditions.MaxMessageBytes && strings.HasSuffix(last.Message, conditions.Ellipsis)
	repeated = repeated && last.Reason == summary.Reason
	if repeated && (bothCut || sameComplaint(last.Message, summary.Message)) {
		summary.Message = last.Message
	}
	return summary
}

// sameComplaint reports whether two messages differ only in order or in digits.
// The server lists some faults in random order, and webhooks add times.
func sameComplaint(a, b string) bool {
	letters := func(message string) []rune {
		return slices.Sorted(slices.Values(slices.DeleteFunc([]rune(message), unicode.IsDigit)))
	}
	return slices.Equal(letters(a), letters(b))
}
