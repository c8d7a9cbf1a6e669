package report

import (
	"cmp"
	"errors"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

var (
	errRefused = errors.New("refused")
	configMap  = object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "n", Name: "c"}
	refused    = []plan.Failure{{Ref: configMap, Reason: api.ReasonApplyFailed, Err: errRefused}}
)

// cleanPass returns the findings of a pass that has applied everything.
func cleanPass() Findings {
	template := &engine.Template{Template: &api.Template{}, Revision: "r", SourceDigest: "s"}
	template.Spec.Sync.Mode = api.SyncStrict
	template.Outputs = engine.Compile(template.Template).Outputs
	return Findings{Matched: true, Outcome: &plan.Outcome{}, Evaluation: &engine.Evaluation{
		Instance: &api.TemplateInstance{}, Template: template, Inputs: &engine.Inputs{Template: template, Digest: "d"}, Passed: engine.CheckPolicies,
	}}
}

func failing(check engine.Check, err error) func(*Findings) {
	return func(f *Findings) { f.Matched, f.Evaluation.Passed, f.Evaluation.Err = false, check-1, err }
}

func held(hold Hold) func(*Findings) {
	return func(f *Findings) { f.Matched, f.Hold = false, hold }
}

func TestFindingsGiveConditionsAndAPhase(t *testing.T) {
	retry := work.Next{Retry: true}
	unresolved := func(transient bool) error {
		return resolve.Problems{{Reason: api.ReasonParameterResolutionFailed, Message: "no value", Transient: transient}}
	}
	for name, c := range map[string]struct {
		change func(*Findings)
		// condition has reason. If the instance fails, Ready has it too.
		condition, reason string
		fails, applied    bool
		next              work.Next
	}{
		"clean":               {change: func(*Findings) {}, condition: api.ConditionSynced, reason: api.ReasonSyncActive, applied: true},
		"no Template":         {change: failing(engine.FindTemplate, errRefused), condition: api.ConditionTemplateResolved, reason: api.ReasonTemplateNotFound, fails: true},
		"a foreign namespace": {change: failing(engine.AdmitNamespace, errRefused), condition: api.ConditionTargetNamespaceAllowed, reason: api.ReasonNamespaceNotPermitted, fails: true},
		"a missing source":    {change: failing(engine.ResolveParameters, unresolved(false)), condition: api.ConditionParametersValid, reason: api.ReasonParameterResolutionFailed, fails: true},
		"an unreadable source": {
			change: failing(engine.ResolveParameters, unresolved(true)), condition: api.ConditionParametersValid, reason: api.ReasonParameterResolutionFailed, fails: true, next: retry,
		},
		"a broken template": {change: failing(engine.RenderObjects, &render.Error{}), condition: api.ConditionRendered, reason: api.ReasonTemplateExecutionFailed, fails: true},
		"a lost renderer":   {change: failing(engine.RenderObjects, errRefused), condition: api.ConditionRendered, reason: api.ReasonTemplateExecutionFailed, fails: true, next: retry},
		"a render limit":    {change: failing(engine.RenderObjects, &render.Error{Limit: true}), condition: api.ConditionRendered, reason: api.ReasonRenderLimitExceeded, fails: true},
		"too large to list": {
			change: func(f *Findings) { f.Matched, f.Refusal = false, &render.Error{Limit: true} }, condition: api.ConditionRendered, reason: api.ReasonRenderLimitExceeded, fails: true,
		},
		"a refused apply":            {change: func(f *Findings) { f.Outcome.Unapplied = refused }, condition: api.ConditionApplied, reason: api.ReasonApplyFailed, fails: true, next: retry},
		"a refused prune":            {change: func(f *Findings) { f.Outcome.Unremoved = refused }, condition: api.ConditionReady, reason: api.ReasonApplyFailed, fails: true, next: retry},
		"the prune limit":            {change: func(f *Findings) { f.Outcome.HeldPrune = &plan.HeldPrune{OutOf: 1} }, condition: api.ConditionApplied, reason: api.ReasonPruneHeld, fails: true},
		"a held claim":               {change: holding(inventory.Storage), condition: api.ConditionSynced, reason: api.ReasonPruneHeld, applied: true},
		"a hold for want of a grant": {change: holding(inventory.UnknownLoss), condition: api.ConditionSynced, reason: api.ReasonPruneHeld, applied: true, next: retry},
		"a change of the rules":      {change: func(f *Findings) { f.Outcome.Withheld = []object.Ref{configMap} }, condition: api.ConditionSynced, reason: api.ReasonRenderChanged, applied: true},
		"a running Job": {
			change: func(f *Findings) { f.Outcome.Waiting = []plan.Waiting{{Ref: configMap, Watched: true}} }, condition: api.ConditionApplied, reason: api.ReasonProgressing,
		},
		"a wait that no watch ends": {
			change: func(f *Findings) { f.Outcome.Waiting = []plan.Waiting{{Ref: configMap}} }, condition: api.ConditionApplied, reason: api.ReasonProgressing, next: work.Next{After: PollAwaited},
		},
		"a render that awaits an output": {
			change: func(f *Findings) { f.Evaluation.Read = []api.LiveValue{{Missing: true}} }, condition: api.ConditionRendered, reason: api.ReasonProgressing,
		},
		"contested": {
			change: func(f *Findings) { f.Contested, f.Recheck = "a rival", time.Second }, condition: api.ConditionSynced, reason: api.ReasonDriftContested, applied: true, next: work.Next{After: time.Second},
		},
		"the one pass in off mode": {
			change: func(f *Findings) { f.Evaluation.Template.Spec.Sync.Mode = api.SyncOff }, condition: api.ConditionSynced, reason: api.ReasonFrozen, applied: true, next: work.Next{After: time.Millisecond},
		},
		"a blocked deletion": {
			change: func(f *Findings) {
				f.Evaluation.Instance.DeletionTimestamp = new(metav1.Now())
				*f = Findings{Refusal: errRefused}
			},
			condition: api.ConditionReady, reason: api.ReasonDeletionBlocked, fails: true, next: retry,
		},
	} {
		t.Run(name, func(t *testing.T) {
			found := cleanPass()
			instance := found.Evaluation.Instance
			c.change(&found)
			status := Status(instance, instance.Status, found)
			list, phase, ready := conditions.Of(&status.Conditions, 0), api.PhaseReady, api.ReasonReconciled
			if c.fails {
				phase, ready = api.PhaseFailed, c.reason
			}
			if list.Get(c.condition).Reason != c.reason || list.Get(api.ConditionReady).Reason != ready || status.Phase != phase {
				t.Errorf("the phase is %q, with %+v", status.Phase, status.Conditions)
			}
			if applied := status.FirstAppliedAt != nil && status.AppliedRevision == "r"; applied != c.applied {
				t.Errorf("counts as applied: %t", applied)
			}
			if next := found.Next(time.Now()); next != c.next {
				t.Errorf("due %+v, want %+v", next, c.next)
			}
		})
	}
}

func TestAHoldDependsOnWhatCameBefore(t *testing.T) {
	notStored := func(f *Findings) { f.Matched, f.Hold, f.UnknownRevision = false, RevisionNotStored, errRefused }
	edited := func(f *Findings) { f.Matched, f.Hold, f.Evaluation.Template.SourceDigest = false, Frozen, "other" }
	clean, broken := func(*Findings) {}, failing(engine.RenderObjects, &render.Error{})
	unsuited := failing(engine.ResolveParameters, resolve.Problems{{Reason: api.ReasonInvalidParameter, Message: "unknown zone"}})
	early := func(f *Findings) { unsuited(f); f.Hold = AwaitingTurn }
	for name, c := range map[string]struct {
		passes              []func(*Findings)
		phase, synced, says string
	}{
		"suspended from the start":   {passes: []func(*Findings){held(Suspended)}, synced: api.ReasonSuspended},
		"suspended later":            {passes: []func(*Findings){clean, held(Suspended)}, phase: api.PhaseReady, synced: api.ReasonSuspended},
		"suspended while failing":    {passes: []func(*Findings){clean, broken, held(Suspended)}, phase: api.PhaseFailed, synced: api.ReasonSuspended},
		"resumed":                    {passes: []func(*Findings){held(Suspended), clean}, phase: api.PhaseReady},
		"frozen while failing":       {passes: []func(*Findings){clean, broken, held(Frozen)}, phase: api.PhaseReady, synced: api.ReasonFrozen},
		"frozen and edited":          {passes: []func(*Findings){clean, edited}, phase: api.PhaseReady, synced: api.ReasonFrozen, says: "its Template has changed"},
		"new, without its revision":  {passes: []func(*Findings){notStored}, phase: api.PhaseProgressing, synced: api.ReasonRevisionNotStored},
		"new, and early":             {passes: []func(*Findings){early}, phase: api.PhaseProgressing, synced: api.ReasonAwaitingTurn, says: "unknown zone"},
		"applied, and early":         {passes: []func(*Findings){clean, early}, phase: api.PhaseReady, synced: api.ReasonAwaitingTurn, says: "until its turn"},
		"failing, then early":        {passes: []func(*Findings){clean, unsuited, early}, phase: api.PhaseReady, synced: api.ReasonAwaitingTurn},
		"early, then its turn":       {passes: []func(*Findings){early, clean}, phase: api.PhaseReady},
		"applied, and lost revision": {passes: []func(*Findings){clean, notStored}, phase: api.PhaseReady, synced: api.ReasonRevisionNotStored},
	} {
		var status api.InstanceStatus
		for _, change := range c.passes {
			found := cleanPass()
			change(&found)
			found.Evaluation.Instance.Status = status
			status = Status(found.Evaluation.Instance, status, found)
		}
		synced := conditions.Of(&status.Conditions, 0).Get(api.ConditionSynced)
		if status.Phase != c.phase || synced.Reason != cmp.Or(c.synced, api.ReasonSyncActive) || !strings.Contains(synced.Message, c.says) {
			t.Errorf("%s: the phase is %q, with %+v", name, status.Phase, synced)
		}
	}
}

func TestATurnThatCannotBeRenderedIsUnplanned(t *testing.T) {
	for _, c := range []struct{ isNew, fails, unplanned bool }{{true, true, true}, {true, false, false}, {false, true, false}} {
		found := cleanPass()
		if found.Turn, found.TurnIsNew = (&api.Turn{Revision: "r"}), c.isNew; c.fails {
			failing(engine.RenderObjects, errRefused)(&found)
		}
		if turn := Status(found.Evaluation.Instance, api.InstanceStatus{}, found).Turn; !turn.Reported || turn.Unplanned != c.unplanned {
			t.Errorf("%+v: the turn is %+v", c, turn)
		}
	}
}

func holding(loss inventory.Loss) func(*Findings) {
	return func(f *Findings) { f.Outcome.HeldPrune = &plan.HeldPrune{Objects: []plan.HeldObject{{Loss: loss}}} }
}
