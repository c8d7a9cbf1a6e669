package writer

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/controller/rollout/turn"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/health"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// ErrUndiscovered is a failure of discovery, whose end no watch announces.
var ErrUndiscovered = errors.New("the kind could not be discovered")

// setHealth brings Healthy up to date from the caches, and with it what Ready makes of it.
func (w *Writer) setHealth(template *engine.Template, instance *api.TemplateInstance, status *api.InstanceStatus) {
	list := conditions.Of(&status.Conditions, status.ObservedGeneration)
	// A pass has reset Ready, so the stored one has the last verdict.
	objectFailed := conditions.Of(&instance.Status.Conditions, 0).Get(api.ConditionReady).Reason == api.ReasonUnhealthy
	syncing := false
	if instance.DeletionTimestamp == nil {
		summary, err := w.Health(template, instance, status)
		if syncing = errors.Is(err, object.ErrPending); errors.Is(err, ErrUndiscovered) {
			w.config.Queue.AddAfter(w.key, report.PollAwaited)
		}
		// While a cache syncs, the last verdict stands.
		if err == nil || list.Get(api.ConditionHealthy).Type == "" {
			objectFailed = summary.AnyFailed()
			if recheck := reportHealth(list, summary, status); recheck > 0 {
				w.config.Queue.AddAfter(w.key, recheck)
			}
		}
	} else if len(status.RenderedResources) == 0 && list.Get(api.ConditionReady).Reason == api.ReasonDeletionBlocked {
		list.Fail(api.ConditionHealthy, api.ReasonUnhealthy, "the instance is being deleted, and has no objects left")
	}
	waitsForHealth := instance.IsOfServedKind() || template != nil && template.WaitsForHealth()
	status.Phase = followHealth(list, status.Phase, waitsForHealth, objectFailed)
	if syncing {
		// After an outage, the last verdict must neither count a turn nor fail it.
		return
	}
	turn.EndPassOver(status)
	if recheck := turn.Count(template, &instance.Status, status, time.Now()); recheck > 0 {
		w.config.Queue.AddAfter(w.key, recheck)
	}
}

// Health sums up the verdicts on the objects. It fails with object.ErrPending or ErrUndiscovered if some verdict is only a guess.
func (w *Writer) Health(template *engine.Template, instance *api.TemplateInstance, status *api.InstanceStatus) (_ *health.Summary, pending error) {
	summary := &health.Summary{ReasonsOnly: engine.ReadsSecrets(instance, status)}
	judge := objectJudge{instance: instance, objects: w.objects, applying: isApplying(status)}
	if template != nil {
		judge.rules = template.Health
	}
	run := report.HookRun(status.Hooks, status.InputsDigest)
	for _, stored := range status.RenderedResources {
		if entry := inventory.Parse(stored); entry.IsHook() {
			if run.ID != "" && entry.Run.Version == run.ID && entry.Run.Result.State != object.JobComplete {
				summary.Add(entry.Ref, judgeHook(entry.Run.Result, run.Event))
			}
		} else if !entry.Leaving {
			judged, err := judge.entry(entry)
			if errors.Is(err, object.ErrPending) || errors.Is(err, ErrUndiscovered) {
				pending = err
			}
			summary.Add(entry.Ref, judged)
		}
	}
	return summary, pending
}

// judgeHook goes by the inventory, since a failed hook may be gone. One that has succeeded no longer counts.
func judgeHook(result object.Job, event string) verdict.Verdict {
	if result.State == object.JobFailed {
		return verdict.Failure("a " + event + " hook that has failed: " + cmp.Or(result.Reason, "Failed"))
	}
	return verdict.InProgress("a " + event + " hook that is running")
}

// isApplying reports whether the objects that await an apply are going to get it.
func isApplying(status *api.InstanceStatus) bool {
	applied := conditions.Of(&status.Conditions, 0).Get(api.ConditionApplied)
	return !slices.ContainsFunc(status.Conditions, conditions.ReportsHold) && (applied.Status != metav1.ConditionFalse || applied.Reason == api.ReasonPruneHeld)
}

type objectJudge struct {
	rules    health.Rules
	instance *api.TemplateInstance
	objects  Objects
	applying bool
}

func (j objectJudge) entry(entry inventory.Entry) (verdict.Verdict, error) {
	if j.applying && entry.AwaitsApply() {
		// The health of its old version must not pass for that of the new one.
		return verdict.InProgress("not applied yet"), nil
	}
	live, err := j.objects.Get(entry.Ref, j.rules.Checks(entry.Ref))
	if err != nil && !errors.Is(err, object.ErrUnknownKind) {
		return verdict.InProgress("its kind is not watched"), err
	}
	if entry.Ref.IsJob() && (live == nil || live.Terminating) {
		result := entry.Run.Result
		if last := cmp.Or(live, j.objects.FinishedJob(entry.Ref.ID())); entry.Describes(last) && last.Job.Finished() {
			result = last.Job
		}
		switch result.State {
		case object.JobFailed:
			return verdict.Failure(cmp.Or(result.Reason, "Failed")), nil
		case object.JobComplete:
			return verdict.Verdict{}, nil
		}
	}
	if live == nil || live.InstanceUID != j.instance.UID && !entry.Describes(live) {
		return verdict.Verdict{State: verdict.Unhealthy, Reason: "missing"}, nil
	}
	return j.rules.Judge(entry.Ref, live, j.objects.Definition)
}

// reportHealth returns how long it is until progress times out, if it may.
func reportHealth(list conditions.List, summary *health.Summary, status *api.InstanceStatus) (recheck time.Duration) {
	state, message := summary.State(), summary.Message()
	switch {
	case state != verdict.Healthy:
	case list.Get(api.ConditionRendered).Status == metav1.ConditionUnknown:
		state, message = verdict.Progressing, message+", and the rest is not rendered yet"
	case status.Hooks != nil && status.Hooks.Event != "":
		state, message = verdict.Progressing, message+", and the "+status.Hooks.Event+" hooks have not finished"
	case len(status.RenderedResources) == 0 && status.FirstAppliedAt == nil:
		state, message = verdict.Progressing, "nothing has been applied yet"
	}
	last, timeout := list.Get(api.ConditionHealthy), plan.Timeout(status)
	if recheck = timeout; last.Status == metav1.ConditionUnknown {
		// The stored time is rounded down to a second.
		recheck = time.Until(last.LastTransitionTime.Add(timeout + time.Second))
	}
	switch {
	case state == verdict.Healthy:
		list.Pass(api.ConditionHealthy, api.ReasonHealthy, message)
	case state == verdict.Unhealthy:
		list.Fail(api.ConditionHealthy, api.ReasonUnhealthy, message)
	case list.Get(api.ConditionReady).Reason == api.ReasonAwaitingTurn, engine.AwaitsDependencies(status):
		// A timeout would have it count as failing before it may begin, which may be days away.
		list.Set(api.ConditionHealthy, metav1.ConditionUnknown, api.ReasonProgressing, message)
	case recheck <= 0 || last.Reason == api.ReasonHealthTimeout:
		list.Fail(api.ConditionHealthy, api.ReasonHealthTimeout, "not healthy after "+timeout.String()+": "+message)
	default:
		list.Set(api.ConditionHealthy, metav1.ConditionUnknown, api.ReasonProgressing, message)
		return recheck
	}
	return 0
}

// followHealth lets Ready fail with an object, or wait for a step or for health, and returns the phase.
// It starts from a pass's Ready or from its own last result alike.
func followHealth(list conditions.List, phase string, waitsForHealth, objectFailed bool) string {
	ready, applied, healthy := list.Get(api.ConditionReady), list.Get(api.ConditionApplied), list.Get(api.ConditionHealthy)
	fromHealth := ready.Reason == api.ReasonUnhealthy || ready.Reason == api.ReasonHealthTimeout
	applyWaits := applied.Status == metav1.ConditionUnknown
	failsWithHealth := objectFailed || applyWaits || waitsForHealth
	switch {
	case ready.Status == metav1.ConditionFalse && !fromHealth, conditions.IsHold(ready.Reason):
	case failsWithHealth && healthy.Status == metav1.ConditionFalse:
		phase = api.PhaseFailed
		list.Fail(api.ConditionReady, healthy.Reason, healthy.Message)
	case applyWaits:
		phase = api.PhaseProgressing
		list.Set(api.ConditionReady, metav1.ConditionUnknown, api.ReasonProgressing, applied.Message)
	case waitsForHealth && healthy.Status != metav1.ConditionTrue:
		phase = api.PhaseProgressing
		list.Set(api.ConditionReady, metav1.ConditionUnknown, api.ReasonProgressing, healthy.Message)
	default:
		phase = api.PhaseReady
		list.Pass(api.ConditionReady, api.ReasonReconciled, "")
	}
	list.StallIfFailed()
	return phase
}

// keepTransitionTimes undoes the moves of a condition that has ended where it began.
func keepTransitionTimes(before, after []metav1.Condition, conditionTypes ...string) {
	for i, is := range after {
		if was := meta.FindStatusCondition(before, is.Type); was != nil && was.Status == is.Status && slices.Contains(conditionTypes, is.Type) {
			after[i].LastTransitionTime = was.LastTransitionTime
		}
	}
}
