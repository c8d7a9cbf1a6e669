package instance

import (
	"errors"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/apply/plan"
)

// finalize needs the status and nothing else: the Template and the sources may be gone. Only delete hooks ask for them.
func (p *pass) finalize() {
	if p.memory.finalized || !slices.Contains(p.instance.Finalizers, api.FinalizerInstance) && len(p.status.RenderedResources) == 0 {
		p.found.pause = finalized
		return
	}
	if !p.noteOrphaning() {
		p.found.pause = pausedForRetry
		return
	}
	goal := plan.DeletionGoal(&api.TemplateInstance{Spec: p.instance.Spec, Status: p.status})
	snapshot := p.observe(goal)
	if snapshot.Pending() {
		p.found.pause = pausedForCache
		return
	}
	if !p.runDeleteHooks(snapshot) || !p.carryOut(snapshot) || len(p.found.outcome.Inventory) > 0 {
		return
	}
	if len(p.status.Generated) > 0 && !p.world.Terminating(p.key.Namespace) {
		keep := goal == plan.ReleaseAll || p.status.KeepsGenerated || p.found.outcome.KeptAny
		if p.found.refusal = p.world.generated.dispose(p.ctx, keep); p.found.refusal != nil {
			return
		}
	}
	switch err := p.setFinalizer(false); {
	case err == nil:
		p.found.pause, p.memory.finalized = finalized, true
	case errors.Is(err, errOutdated):
		p.found.pause = pausedForRetry
	default:
		p.found.refusal = err
	}
}

// noteOrphaning stores a delete with --cascade=orphan before any object is
// touched, because the instance itself shows it only for a moment.
func (p *pass) noteOrphaning() (stored bool) {
	seen := p.state.orphaned.Load()
	if p.status.Orphaning || !isOrphaning(p.instance) && (seen == nil || *seen != p.instance.UID) {
		return true
	}
	status := p.status
	status.Orphaning = true
	return p.store(status) == nil
}
