package instance

import (
	"errors"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/rollout/turn"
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
	// approvedAbove are the approved risks of a change that a parent is passing on.
	approvedAbove []string
	// passedOverAbove is set when no plan has shown that change.
	passedOverAbove bool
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
	f.turn, f.open, f.isNew = turn.Next(instance, f.current, func() *api.Turn { return r.config.Rollouts.Offered(instance, f.current) })
	revision := f.current.StableRevision()
	if f.open {
		revision = f.turn.Revision
	}
	f.template, f.unknown = r.config.Rollouts.At(f.current, revision)
	templateOf := func(ancestor *api.TemplateInstance) *engine.Template {
		return r.config.Templates.Get(engine.TemplateKey(ancestor))
	}
	f.approvedAbove = turn.ApprovedAbove(instance, r.config.Instances.Get, templateOf)
	f.passedOverAbove = turn.PassedOverAbove(instance, r.config.Instances.Get, templateOf)
	return f
}

func (f following) needsOwnApproval(instance *api.TemplateInstance) bool {
	return f.passedOverAbove || f.current != nil && turn.NeedsOwnApproval(instance, f.current, f.turn)
}

// consents returns the risks that a person has approved, in the pass in which the instance takes its turn, or its parent's change.
func (f following) consents(status *api.InstanceStatus) []string {
	if !f.isNew || status.PassedOver == f.turn.Revision {
		return f.approvedAbove
	}
	return slices.Concat(f.approvedAbove, f.current.Status.Rollout.ApprovedRisks)
}

// notePassedOver remembers, as an instance resumes, that a plan did not show it. That is stored with whatever the pass writes first.
func (p *pass) notePassedOver() {
	if f := p.found.following; f.current != nil {
		p.status.PassedOver = turn.PassedOver(p.instance, f.current, f.turn)
		p.instance.Status.PassedOver = p.status.PassedOver
	}
}

// awaitsTurn reports whether the Template has a newer revision than the instance is on.
func (f following) awaitsTurn() bool { return f.template != f.current }

// onProbation holds until the rollout has counted the instance as healthy. Nothing is pruned before, so that a rollback finds the old objects.
func (f following) onProbation() bool { return f.open && f.turn.CountedGeneration == 0 }

// confirmTurn has the rollout check the actual plan, before anything of a new turn is stored.
func (p *pass) confirmTurn(snapshot *plan.Snapshot) bool {
	f := p.found.following
	if !f.isNew {
		return true
	}
	actual := preview.ShapeOf(p.triedChanges(snapshot))
	if f.current.Spec.Rollout.Approval != api.ApprovalNever {
		below, err := preview.ChildRisks(p.ctx, family{reconciler: p.reconciler, ctx: p.ctx, reads: p.state.inputs}, snapshot)
		if err != nil {
			// A child waits for a cache or a render, and its preview wakes nobody.
			p.found.Pause = inASecond
			return false
		}
		actual = actual.With(below)
	}
	if !p.reconciler.config.Rollouts.Confirm(p.instance, f.current, actual) {
		p.found.Pause = atOnce
	}
	return p.found.Pause == nil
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
