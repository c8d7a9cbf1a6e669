package instance

import (
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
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
	last := instance.Status.Turn
	failed := last != nil && !last.Excused && engine.FailureOf(instance) != nil
	switch {
	case last == nil:
	case last.Revision == stable && !last.TakenBack:
		// Clearing it would take a write for each instance of a rollout that has ended.
		return last
	case last.From == stable && (last.TakenBack || failed):
		takenBack := *last
		takenBack.TakenBack, takenBack.Unplanned = true, false
		return &takenBack
	}
	return nil
}

// needsOwnApproval reports whether the instance is on its way to a revision whose risks no plan could show:
// it could not be rendered at its turn, or was frozen when the rollout came by.
func (f following) needsOwnApproval(instance *api.TemplateInstance) bool {
	if f.current == nil || f.current.Spec.Rollout == nil || f.current.Spec.Rollout.Approval == api.ApprovalNever {
		return false
	}
	applied := instance.Status.AppliedRevision
	unplanned := f.turn != nil && f.turn.Unplanned && applied != f.turn.Revision
	return unplanned || f.current.Thaws(instance) && applied != f.current.StableRevision()
}

// consents returns the risks that a person has approved, in the pass in which the instance takes its turn.
func (f following) consents(status *api.InstanceStatus) []string {
	if !f.isNew || status.PassedOver == f.turn.Revision {
		return nil
	}
	return f.current.Status.Rollout.ApprovedRisks
}

// notePassedOver remembers, as an instance resumes, that the plan which has been approved did not show it.
func (p *pass) notePassedOver() {
	current, synced := p.found.following.current, meta.FindStatusCondition(p.status.Conditions, api.ConditionSynced)
	resumes := synced != nil && synced.Reason == api.ReasonSuspended && !p.instance.Spec.Suspend
	if resumes && current != nil && current.Status.Rollout != nil && current.Status.Rollout.Approved {
		p.status.PassedOver = current.Status.Rollout.Revision
	}
}

// awaitsTurn reports whether the Template has a newer revision than the instance is on.
func (f following) awaitsTurn() bool { return f.template != f.current }

// onProbation holds until the rollout has counted the instance as healthy. Nothing is pruned before, so that a rollback finds the old objects.
func (f following) onProbation() bool { return f.open && f.turn.CountedGeneration == 0 }

// confirmTurn has the rollout check the actual plan, before anything of a new turn is stored.
func (p *pass) confirmTurn(snapshot *plan.Snapshot) bool {
	f := p.found.following
	if f.isNew && !p.reconciler.config.Rollouts.Confirm(p.instance, f.current, preview.ShapeOf(p.triedChanges(snapshot))) {
		p.found.Pause = atOnce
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

func isPending(err error) bool { return errors.Is(err, object.ErrPending) }

// templateOf goes by the status, which names a Template only once the instance may use it.
// It gives the revision that the instance is on.
func (r *Reconciler) templateOf(status *api.InstanceStatus) *engine.Template {
	template, _ := r.followedBy(status)
	return template
}
