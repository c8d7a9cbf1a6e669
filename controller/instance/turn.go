package instance

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
)

// following is which revision of its Template an instance is on in one pass.
type following struct {
	// current is the Template as it is stored, and template the same at that revision. Both are nil if there is none.
	current, template *engine.Template
	// turn is what the status is to have. It is open while its rollout is, and isNew until it is stored.
	turn        *api.Turn
	open, isNew bool
	// unknown says why template is only a stand-in.
	unknown error
}

func (r *Reconciler) follow(instance *api.TemplateInstance) (f following) {
	if f.current = r.config.Templates.Get(engine.TemplateKey(instance)); f.current == nil {
		f.turn = instance.Status.Turn
		return f
	}
	if f.current.AwaitsFirstStatus() {
		f.template, f.turn, f.unknown = f.current, instance.Status.Turn, object.ErrPending
		return f
	}
	f.turn = f.current.OpenTurn(&instance.Status)
	if f.turn == nil || f.turn.Revision != f.current.Revision {
		if offered := r.config.Rollouts.Offered(instance, f.current); offered != nil {
			f.turn, f.isNew = offered, true
		}
	}
	revision := f.current.StableRevision()
	if f.open = f.turn != nil; f.open {
		revision = f.turn.Revision
	} else if f.current.IsResolvedIn(&instance.Status) {
		f.turn = endedTurn(instance, revision)
	}
	f.template, f.unknown = r.config.Rollouts.At(f.current, revision)
	return f
}

// endedTurn returns what stays in the status of a turn that is no longer open.
func endedTurn(instance *api.TemplateInstance, stable string) *api.Turn {
	switch last := instance.Status.Turn; {
	case last == nil:
	case last.Revision == stable && !last.TakenBack:
		// Clearing it would take a write for each instance of a rollout that has ended.
		return last
	case last.From == stable && (last.TakenBack || !last.Excused && engine.FailureOf(instance) != nil):
		takenBack := *last
		takenBack.TakenBack, takenBack.Unplanned = true, false
		return &takenBack
	}
	return nil
}

// needsOwnApproval reports whether the instance is on its way to a revision whose deletions no plan could show.
func (f following) needsOwnApproval(status *api.InstanceStatus) bool {
	return f.turn != nil && f.turn.Unplanned && status.AppliedRevision != f.turn.Revision &&
		f.current.Spec.Rollout != nil && f.current.Spec.Rollout.Approval != api.ApprovalNever
}

// awaitsTurn reports whether the Template has a newer revision than the instance is on.
func (f following) awaitsTurn() bool { return f.template != f.current }

// onProbation holds until the rollout has counted the instance as healthy. Nothing is pruned before, so that a rollback finds the old objects.
func (f following) onProbation() bool { return f.open && f.turn.CountedGeneration == 0 }

// confirmTurn has the rollout check the actual plan, before anything of a new turn is stored.
func (p *pass) confirmTurn(snapshot *plan.Snapshot) bool {
	f := p.found.following
	if f.isNew && !p.reconciler.config.Rollouts.Confirm(p.instance, f.current, preview.ShapeOf(p.triedChanges(snapshot))) {
		p.found.pause = pausedForRestart
		return false
	}
	return true
}

// followedBy is templateOf with the reason why it may be a stand-in.
func (r *Reconciler) followedBy(status *api.InstanceStatus) (_ *engine.Template, unknown error) {
	ref := status.ResolvedTemplateRef
	if ref == nil {
		return nil, nil
	}
	current := r.config.Templates.Get(object.Key{Namespace: ref.Namespace, Name: ref.Name})
	if current == nil {
		return nil, nil
	}
	return r.config.Rollouts.At(current, current.Followed(status))
}

// countTurn notes in a status when the instance has been healthy on its new revision for
// minHealthy. It returns how long that still takes.
func countTurn(template *engine.Template, status *api.InstanceStatus) (recheck time.Duration) {
	stored := status.Turn
	if stored != nil && stored.TakenBack {
		if status.AppliedRevision == stored.From && status.Phase == api.PhaseReady && meta.IsStatusConditionTrue(status.Conditions, api.ConditionHealthy) {
			status.Turn = nil
		}
		return 0
	}
	if stored == nil || !stored.Reported || stored.CountedGeneration != 0 || template == nil || template.Spec.Rollout == nil || template.Revision != stored.Revision {
		return 0
	}
	turn, list := *stored, conditions.Of(&status.Conditions, status.ObservedGeneration)
	status.Turn = &turn
	// After a failure to render or apply, the healthy objects are those of the old revision.
	ready := list.Get(api.ConditionReady)
	if list.Get(api.ConditionHealthy).Status != metav1.ConditionTrue || ready.Status == metav1.ConditionFalse && ready.Reason != api.ReasonPruneHeld ||
		slices.ContainsFunc(status.Conditions, reportsHold) {
		turn.HealthySince = nil
		return 0
	}
	if turn.HealthySince == nil {
		turn.HealthySince = new(metav1.NewMicroTime(time.Now().Truncate(time.Microsecond)))
	}
	if minHealthy := template.Spec.Rollout.MinHealthy; minHealthy != nil {
		if recheck = time.Until(turn.HealthySince.Add(minHealthy.Duration)); recheck > 0 {
			return recheck
		}
	}
	turn.HealthySince, turn.CountedGeneration = nil, status.ObservedGeneration
	return 0
}

// mergeTurn keeps what the outputs path has noted since a pass read the turn.
func mergeTurn(stored, fromPass *api.Turn) *api.Turn {
	if stored == nil || fromPass == nil || stored.Revision != fromPass.Revision || stored.From != fromPass.From || stored.TakenBack != fromPass.TakenBack {
		return fromPass
	}
	merged := *stored
	merged.Reported = stored.Reported || fromPass.Reported
	return &merged
}

// afterWrite tells those who wait for a status that has just been stored. No watch does, since it is our own write.
func (r *Reconciler) afterWrite(k object.Key, before, after *api.InstanceStatus) {
	counted := func(status *api.InstanceStatus) bool { return status.Turn != nil && status.Turn.CountedGeneration != 0 }
	if counted(after) && (!counted(before) || before.Turn.Revision != after.Turn.Revision) && after.AppliedRevision != after.Turn.Revision {
		r.ApplyQueue.Add(k)
	}
	if ref := after.ResolvedTemplateRef; ref != nil && standingOf(before) != standingOf(after) {
		r.config.Moved(object.Key{Namespace: ref.Namespace, Name: ref.Name})
	}
}

// standing is what a Template's counts and its rollout read in an instance's status.
type standing struct {
	template                api.ResolvedTemplate
	ready, healthy, reason  string
	appliedRevision, inputs string
	generation              int64
	turn                    api.Turn
}

func standingOf(status *api.InstanceStatus) standing {
	list := conditions.Of(&status.Conditions, 0)
	ready := list.Get(api.ConditionReady)
	s := standing{
		ready: string(ready.Status), reason: ready.Reason, healthy: string(list.Get(api.ConditionHealthy).Status),
		appliedRevision: status.AppliedRevision, inputs: status.InputsDigest, generation: status.ObservedGeneration,
	}
	if status.ResolvedTemplateRef != nil {
		s.template = *status.ResolvedTemplateRef
	}
	if status.Turn != nil {
		s.turn, s.turn.HealthySince, s.turn.StartedAt = *status.Turn, nil, nil
	}
	return s
}

func isPending(err error) bool { return errors.Is(err, object.ErrPending) }
