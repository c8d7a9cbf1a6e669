package controller

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply"
	"github.com/templet-io/templet/internal/base/rbac"
)

// reportApplied sets Applied and Synced after an apply, or in place of one that was not needed.
func (p *pass) reportApplied(failures []apply.Failure) {
	var unapplied, undisposed []apply.Failure
	for _, failure := range failures {
		if failure.Reason == api.ReasonApplyFailed || failure.Reason == api.ReasonOwnershipConflict {
			unapplied = append(unapplied, failure)
		} else {
			undisposed = append(undisposed, failure)
		}
	}
	p.noteTrouble(undisposed)
	sources := p.inputs.OutputSources(p.status.RenderedResources)
	if len(unapplied) > 0 {
		failure := p.summarize(unapplied)
		p.conditions.fail(api.ConditionApplied, failure.Reason, failure.Message)
		// The objects of the old names are still the ones that exist.
		sources = overlay(sources, p.status.OutputSources)
	} else {
		p.conditions.pass(api.ConditionApplied, api.ReasonSuccess, skippedNote(p.status.SkippedResources))
	}
	p.status.OutputSources = sources
	if len(failures) == 0 && p.status.FirstAppliedAt == nil {
		p.status.FirstAppliedAt = new(now())
	}
	if err := p.addFinalizer(); err != nil {
		p.retryAfter(err, "Could not add the finalizer")
	}
	p.reportSynced()
}

func skippedNote(count int32) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("skipped %d objects bound for a terminating namespace", count)
}

func (p *pass) reportSynced() {
	// What was applied must be reported even while a new watch syncs.
	defer func(waiting bool) { p.waiting = waiting }(p.waiting)
	if isOff(p.template.Spec.Sync.Mode) && p.status.FirstAppliedAt != nil {
		p.freeze()
		// One more pass lets go of the sources.
		p.next.notAfter(0)
		return
	}
	contested, recheck := p.memory.contests.summary()
	if recheck > 0 {
		p.next.notAfter(recheck)
	}
	if note := p.watchNote(); note != "" {
		p.conditions.fail(api.ConditionSynced, api.ReasonSyncActive, "drift cannot be seen"+note)
	} else if contested != "" {
		p.conditions.fail(api.ConditionSynced, api.ReasonDriftContested, contested)
	} else {
		p.conditions.pass(api.ConditionSynced, api.ReasonSyncActive, "")
	}
}

// noteTrouble reports failed deletes and patches. The server may quote what such
// an object holds, and an old value of a Secret is not known to the redactor.
func (p *pass) noteTrouble(failures []apply.Failure) {
	if len(failures) == 0 {
		return
	}
	for i, failure := range failures {
		if refusal, ok := errors.AsType[*apierrors.StatusError](failure.Err); ok && !rbac.Denied(failure.Err) && p.readsSecrets() {
			failures[i].Err = fmt.Errorf("the API server answered %d %s; its message could quote a Secret, and is left out",
				refusal.ErrStatus.Code, refusal.ErrStatus.Reason)
		}
	}
	p.trouble = new(p.summarize(failures))
}

func (p *pass) readsSecrets() bool {
	isSecret := func(source *api.ValueSource) bool {
		return source != nil && (source.SecretKeyRef != nil || source.ObjectFieldRef != nil && source.ObjectFieldRef.Kind == "Secret")
	}
	return slices.ContainsFunc(p.instance.Spec.Parameters, func(now api.Parameter) bool { return isSecret(now.ValueFrom) }) ||
		slices.ContainsFunc(p.instance.Status.ResolvedParameters, func(before api.ResolvedParameter) bool { return isSecret(before.ValueFrom) })
}

// summarize names every failure. A refusal outranks a conflict, since it holds
// up more. A retry that meets the same failures keeps the message it had.
func (p *pass) summarize(failures []apply.Failure) metav1.Condition {
	p.next.retry = true
	last := p.conditions.get(api.ConditionReady)
	repeated := p.status.InputsDigest == p.instance.Status.InputsDigest
	summary := metav1.Condition{Reason: failures[0].Reason}
	var message strings.Builder
	for _, failure := range failures {
		if failure.Reason == api.ReasonApplyFailed {
			summary.Reason = failure.Reason
		}
		if message.Len() <= maxMessageBytes {
			fmt.Fprintf(&message, "; %s: %s", failure.Ref, p.redact(failure.Err.Error()))
			repeated = repeated && strings.Contains(last.Message, failure.Ref.String()+":")
		}
	}
	summary.Message = strings.TrimPrefix(message.String(), "; ")
	// A cut message ends wherever the server's order put the cut.
	if repeated && last.Reason == summary.Reason && (sameComplaint(last.Message, summary.Message) ||
		len(summary.Message) > maxMessageBytes && strings.HasSuffix(last.Message, ellipsis)) {
		summary.Message = last.Message
	}
	return summary
}
