package writer

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/health"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

const yes, no, unknown = metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown

func is(conditionType string, status metav1.ConditionStatus, reason string) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: status, Reason: reason}
}

var (
	ready       = is(api.ConditionReady, yes, api.ReasonReconciled)
	healthy     = is(api.ConditionHealthy, yes, api.ReasonHealthy)
	progressing = is(api.ConditionHealthy, unknown, api.ReasonProgressing)
	unhealthy   = is(api.ConditionHealthy, no, api.ReasonUnhealthy)
	timedOut    = is(api.ConditionHealthy, no, api.ReasonHealthTimeout)
)

func TestHealthyFollowsTheObjectsAndTheClock(t *testing.T) {
	for name, c := range map[string]struct {
		object  verdict.State
		before  []metav1.Condition
		age     time.Duration
		hooks   *api.HookStatus
		want    string
		recheck time.Duration
	}{
		"healthy":                 {object: verdict.Healthy, want: api.ReasonHealthy},
		"unhealthy":               {object: verdict.Unhealthy, want: api.ReasonUnhealthy},
		"progress begins":         {object: verdict.Progressing, before: []metav1.Condition{healthy}, age: time.Hour, want: api.ReasonProgressing, recheck: time.Minute},
		"progress goes on":        {object: verdict.Progressing, before: []metav1.Condition{progressing}, age: 31 * time.Second, want: api.ReasonProgressing, recheck: 30 * time.Second},
		"progress times out":      {object: verdict.Progressing, before: []metav1.Condition{progressing}, age: 61 * time.Second, want: api.ReasonHealthTimeout},
		"a timeout stays":         {object: verdict.Progressing, before: []metav1.Condition{timedOut}, want: api.ReasonHealthTimeout},
		"health ends a timeout":   {object: verdict.Healthy, before: []metav1.Condition{timedOut}, want: api.ReasonHealthy},
		"hooks have yet to end":   {object: verdict.Healthy, hooks: &api.HookStatus{Event: object.PostInstall}, want: api.ReasonProgressing, recheck: time.Minute},
		"the render is not whole": {object: verdict.Healthy, before: []metav1.Condition{is(api.ConditionRendered, unknown, api.ReasonProgressing)}, want: api.ReasonProgressing, recheck: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				status := api.InstanceStatus{Conditions: c.before, Hooks: c.hooks, FirstAppliedAt: new(conditions.Now()), HealthTimeout: &metav1.Duration{Duration: time.Minute}}
				for i := range status.Conditions {
					status.Conditions[i].LastTransitionTime = metav1.NewTime(time.Now().Add(-c.age))
				}
				list, summary := conditions.Of(&status.Conditions, 1), &health.Summary{}
				summary.Add(object.Ref{Kind: "Deployment", Name: "d"}, verdict.Verdict{State: c.object})
				recheck := reportHealth(list, summary, &status)
				if got := list.Get(api.ConditionHealthy).Reason; got != c.want || recheck != c.recheck {
					t.Errorf("got %s until %v, want %s until %v", got, recheck, c.want, c.recheck)
				}
			})
		})
	}
}

func TestReadyFollowsHealth(t *testing.T) {
	stepWaits := is(api.ConditionApplied, unknown, api.ReasonProgressing)
	for name, c := range map[string]struct {
		before        []metav1.Condition
		waits, failed bool
		was           string
		phase, reason string
	}{
		"a failed object":             {before: []metav1.Condition{ready, unhealthy}, failed: true, phase: api.PhaseFailed, reason: api.ReasonUnhealthy},
		"the object recovers":         {before: []metav1.Condition{is(api.ConditionReady, no, api.ReasonUnhealthy), progressing}, was: api.PhaseFailed, phase: api.PhaseReady, reason: api.ReasonReconciled},
		"new inputs end its failure":  {before: []metav1.Condition{ready, progressing}, failed: true, phase: api.PhaseReady, reason: api.ReasonReconciled},
		"a pass's failure goes first": {before: []metav1.Condition{is(api.ConditionReady, no, api.ReasonApplyFailed), unhealthy}, failed: true, was: api.PhaseFailed, phase: api.PhaseFailed, reason: api.ReasonApplyFailed},
		"not a mere timeout":          {before: []metav1.Condition{ready, timedOut}, phase: api.PhaseReady, reason: api.ReasonReconciled},
		"not a missing object":        {before: []metav1.Condition{ready, unhealthy}, phase: api.PhaseReady, reason: api.ReasonReconciled},
		"healthy":                     {before: []metav1.Condition{ready, healthy}, waits: true, phase: api.PhaseReady, reason: api.ReasonReconciled},
		"progressing":                 {before: []metav1.Condition{ready, progressing}, waits: true, phase: api.PhaseProgressing, reason: api.ReasonProgressing},
		"unhealthy":                   {before: []metav1.Condition{ready, unhealthy}, waits: true, phase: api.PhaseFailed, reason: api.ReasonUnhealthy},
		"a step waits":                {before: []metav1.Condition{ready, stepWaits, healthy}, phase: api.PhaseProgressing, reason: api.ReasonProgressing},
		"a step times out":            {before: []metav1.Condition{ready, stepWaits, timedOut}, phase: api.PhaseFailed, reason: api.ReasonHealthTimeout},
		"it recovers":                 {before: []metav1.Condition{is(api.ConditionReady, no, api.ReasonUnhealthy), healthy}, waits: true, was: api.PhaseFailed, phase: api.PhaseReady, reason: api.ReasonReconciled},
		"a failed pass stands":        {before: []metav1.Condition{is(api.ConditionReady, no, api.ReasonApplyFailed), healthy}, waits: true, was: api.PhaseFailed, phase: api.PhaseFailed, reason: api.ReasonApplyFailed},
		"a hold stands":               {before: []metav1.Condition{is(api.ConditionReady, unknown, api.ReasonSuspended), unhealthy}, waits: true, reason: api.ReasonSuspended},
	} {
		t.Run(name, func(t *testing.T) {
			list := conditions.Of(&c.before, 1)
			phase := followHealth(list, c.was, c.waits, c.failed)
			if reason := list.Get(api.ConditionReady).Reason; phase != c.phase || reason != c.reason {
				t.Errorf("got %q, %s; want %q, %s", phase, reason, c.phase, c.reason)
			}
			if stalled := list.Get(api.ConditionStalled).Status == yes; stalled != (phase == api.PhaseFailed) {
				t.Errorf("Stalled is %t in phase %q", stalled, phase)
			}
		})
	}
}

func TestAPassKeepsWhatTheOutputsPathHasWritten(t *testing.T) {
	outputs := map[string]map[string]string{"ip": {"a": "1"}}
	for name, c := range map[string]struct {
		inputs, revision string
		health           string
		counted          int64
	}{
		"the same inputs":   {inputs: "a", revision: "r", health: api.ReasonHealthTimeout, counted: 2},
		"new inputs":        {inputs: "b", revision: "r", health: api.ReasonProgressing, counted: 2},
		"the next revision": {inputs: "b", revision: "s", health: api.ReasonProgressing},
	} {
		stored := api.InstanceStatus{InputsDigest: "a", Outputs: outputs, Conditions: []metav1.Condition{timedOut, ready}, Turn: &api.Turn{Revision: "r", CountedGeneration: 2}}
		fromPass := api.InstanceStatus{InputsDigest: c.inputs, Conditions: []metav1.Condition{ready, healthy}, Turn: &api.Turn{Revision: c.revision}}
		got := withUpdate(stored, &Update{Status: &fromPass})
		reasons := []string{got.Conditions[0].Reason, got.Conditions[1].Reason}
		if !sameOutputs(got.Outputs, outputs) || !slices.Equal(reasons, []string{c.health, api.ReasonReconciled}) || got.Turn.CountedGeneration != c.counted {
			t.Errorf("%s: got %+v with the turn %+v", name, got, got.Turn)
		}
	}
}

func TestAFailureStandsWhileTheCachesSync(t *testing.T) {
	job := inventory.Entry{Ref: object.Ref{APIVersion: "batch/v1", Kind: "Job", Name: "j"}, UID: "uid", Content: "content"}
	w := New(&Config{}, object.Key{}, Objects{Get: func(object.Ref, bool) (*object.Live, error) { return nil, object.ErrPending }})
	for _, stored := range []metav1.Condition{ready, is(api.ConditionReady, no, api.ReasonUnhealthy)} {
		instance := &api.TemplateInstance{Status: api.InstanceStatus{Conditions: []metav1.Condition{stored, unhealthy}}}
		fromPass := api.InstanceStatus{Conditions: []metav1.Condition{ready, unhealthy}, RenderedResources: []api.RenderedResource{job.Stored()}}
		w.setHealth(nil, instance, &fromPass)
		if got := fromPass.Conditions[0]; got.Status != stored.Status {
			t.Errorf("Ready went from %s to %s", stored.Status, got.Status)
		}
	}
}
