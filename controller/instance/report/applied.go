package report

import (
	"cmp"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/events"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// NoteRender says in a status what its inventory was brought in line with. Stored is the status that it follows.
func (f Findings) NoteRender(status, stored *api.InstanceStatus, outcome plan.Outcome) {
	evaluation := f.Evaluation
	status.InputsDigest, status.IgnoredFields = evaluation.Inputs.Digest, evaluation.Template.Spec.Sync.IgnoreFields
	status.SkippedResources, status.Hooks = int32(outcome.Skipped), f.Hooks
	// No defaultValue may replace a Secret that has been read, also after a crash.
	status.ResolvedParameters = evaluation.Inputs.Status
	// The hooks now say whether this is an upgrade.
	status.Turn, status.Predecessor = f.Turn, ""
	status.Recording, status.StoresOldVersions = cmp.Or(f.Recording, status.Recording), f.StoresOldVersions
	status.AppliedValues = cmp.Or(f.AppliedValues, status.AppliedValues)
	NotePrunes(status, &evaluation.Instance.Status, outcome)
	if f.Thawed {
		status.Freeze = &api.Freeze{Thawed: true}
	}
	if f.Reviewed {
		status.RenderRules, status.Withheld = engine.RenderRules, f.Withheld
	}
	if evaluation.Passed >= engine.RenderObjects {
		status.RenderRules, status.Withheld = engine.RenderRules, DescribeWithheld(outcome)
		status.EmptiedByEdit = outcome.EmptiedByEdit
		status.LiveValues = evaluation.Read
		status.LookedUpSecret = status.LookedUpSecret || evaluation.Inputs.LookedUpSecret()
		status.SecretFields = evaluation.NextSecretFields(stored, status)
	}
}

// NoteOutcome says in a status what any plan has left.
func NoteOutcome(status *api.InstanceStatus, outcome plan.Outcome) {
	status.RenderedResources = outcome.Inventory
	status.KeepsGenerated = status.KeepsGenerated || outcome.KeptAny && engine.HasValues(status)
	status.ClaimsSurvive = status.ClaimsSurvive || outcome.LeavesClaims
}

// DescribeWithheld gives status.withheld.
func DescribeWithheld(outcome plan.Outcome) string {
	if len(outcome.Withheld) == 0 {
		return ""
	}
	return "it would create, change or prune " + events.SomeOf(outcome.Withheld)
}

func (r *reporter) reportApplied() {
	r.NoteRender(&r.status, r.stored, *r.Outcome)
	sources := r.Evaluation.Inputs.OutputSources(r.status.RenderedResources)
	planWaits := len(r.Outcome.Waiting) > 0 || r.Outcome.StepWaits || r.Outcome.Hook != nil
	switch skipped := r.status.SkippedResources; {
	case len(r.Outcome.Unapplied) > 0:
		failure := r.summarize(r.Outcome.Unapplied)
		r.conditions.Fail(api.ConditionApplied, failure.Reason, failure.Message)
		// The objects of the old names are still the ones that exist.
		sources = overlay(sources, r.status.OutputSources)
	case overLimit(r.Outcome):
		r.conditions.Fail(api.ConditionApplied, api.ReasonPruneHeld, r.describeLimit())
		sources = overlay(sources, r.sourcesStillInUse(sources))
	case planWaits || r.renderPaused() || len(r.stopping()) > 0:
		r.conditions.Set(api.ConditionApplied, metav1.ConditionUnknown, api.ReasonProgressing, r.describeWaiting())
		sources = overlay(sources, r.sourcesStillInUse(sources))
	case r.Outcome.PruneAwaitsRollout:
		r.conditions.Pass(api.ConditionApplied, api.ReasonSuccess, "pruning waits until the instance has been healthy on the new revision for rollout.minHealthy")
	case skipped > 0:
		r.conditions.Pass(api.ConditionApplied, api.ReasonSuccess, fmt.Sprintf("skipped %d objects bound for a terminating namespace", skipped))
	default:
		r.conditions.Pass(api.ConditionApplied, api.ReasonSuccess, "")
	}
	r.status.OutputSources = sources
	if r.clean() {
		r.status.Rotation = cmp.Or(r.Rotation, r.status.Rotation)
		r.status.FirstAppliedAt = cmp.Or(r.status.FirstAppliedAt, new(conditions.Now()))
		r.status.AppliedSpec, r.status.AppliedRevision = engine.SpecOf(r.instance, r.Evaluation.Template).String(), r.Evaluation.Template.Revision
		r.status.Freeze = nil
		if overtaken := r.status.PassedOver != r.status.AppliedRevision; overtaken && !r.AwaitsTurn {
			r.status.PassedOver = ""
		}
	}
}

// hasApplied reports whether the render is in place and its hooks have ended. A prune may be left that waits for a person.
func (r *reporter) hasApplied() bool {
	if r.Hold != NotHeld || !r.Matched || r.renderPaused() {
		return false
	}
	return len(r.Outcome.Unapplied)+len(r.Outcome.Waiting) == 0 && !r.Outcome.StepWaits && r.Outcome.Hook == nil && (r.clean() || overLimit(r.Outcome))
}

// sourcesStillInUse returns the stored names whose objects have no applied successor yet.
func (r *reporter) sourcesStillInUse(next map[string]string) map[string]string {
	applied := inventory.Applied(r.status.RenderedResources)
	inUse := maps.Clone(r.status.OutputSources)
	maps.DeleteFunc(inUse, func(expression, _ string) bool {
		return next[expression] != "" && engine.Names(applied, next[expression])
	})
	return inUse
}

// stopping returns the pruned workloads whose Pods the lower steps wait for.
func (r *reporter) stopping() (workloads []object.Ref) {
	for _, awaited := range r.awaited() {
		if awaited.ForPods {
			workloads = append(workloads, awaited.Ref)
		}
	}
	return workloads
}

func (r *reporter) describeWaiting() string {
	if stopping := r.stopping(); len(stopping) > 0 {
		return fmt.Sprintf("waiting for %s to stop before deleting the rest", events.SomeOf(stopping))
	}
	if len(r.Outcome.Waiting) == 0 && r.Outcome.Hook != nil {
		return describeHook(r.Outcome)
	}
	if len(r.Outcome.Waiting) == 0 && r.Outcome.StepWaits {
		return fmt.Sprintf("waiting for step %d to be healthy: %s", r.Outcome.Unready[0].Step, events.SomeOf(unreadyRefs(r.Outcome)))
	}
	if len(r.Outcome.Waiting) == 0 {
		return r.conditions.Get(api.ConditionRendered).Message
	}
	remedy := "delete it to stop waiting"
	if r.Evaluation.Template.Spec.Sync.Mode == api.SyncStrict {
		remedy = "a member of templet:break-glass can delete it to stop waiting"
	}
	var waits []string
	for _, waiting := range r.Outcome.Waiting {
		if waiting.For == plan.ForJob {
			waits = append(waits, fmt.Sprintf("%s is still running, and is replaced when it ends (%s)", waiting.Ref, remedy))
		} else {
			waits = append(waits, fmt.Sprintf("%s is being deleted, and is created again when it is gone", waiting.Ref))
		}
	}
	return events.SomeOf(waits)
}

func (r *reporter) reportSynced() {
	switch {
	case r.freezes():
		r.reportFrozen()
	case r.reportLosses(""):
	case r.status.Withheld != "":
		r.conditions.Fail(api.ConditionSynced, api.ReasonRenderChanged, "this version of templet renders the same inputs differently: "+r.status.Withheld+
			"; that waits for the next change of inputs, and so do repairs of those objects; \"templet diff\" shows it")
	case r.ObjectsUnwatched != nil:
		r.conditions.Fail(api.ConditionSynced, api.ReasonSyncActive, "drift cannot be seen"+r.watchNote())
	case r.Contested != "":
		r.conditions.Fail(api.ConditionSynced, api.ReasonDriftContested, r.Contested)
	default:
		r.conditions.Pass(api.ConditionSynced, api.ReasonSyncActive, "")
	}
}

func overlay(base, top map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	maps.Copy(merged, top)
	return merged
}
