package instance

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
)

func holdOf(instance *api.TemplateInstance, f following) hold {
	switch {
	case instance.Spec.Suspend:
		return suspended
	case f.template.IsOff() && (instance.Status.FirstAppliedAt != nil || appliedByVendor(&instance.Status)):
		return frozen
	case f.unknown != nil:
		return revisionNotStored
	}
	return notHeld
}

// appliedByVendor reads a status that the vendor's operator left without
// firstAppliedAt. Its older releases did not freeze, and only said Ready.
func appliedByVendor(status *api.InstanceStatus) bool {
	synced := meta.FindStatusCondition(status.Conditions, api.ConditionSynced)
	ready := status.Phase == api.PhaseReady || meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady)
	return synced != nil && synced.Reason == api.ReasonFrozen || ready && status.InputsDigest == ""
}

// hold is the rest of the pass over an instance whose inputs are not followed.
func (p *pass) hold(snapshot *plan.Snapshot) {
	if snapshot.Pending() {
		// Until the caches answer, the last word on their state stands.
		p.found.pause = pausedForCache
		return
	}
	if p.found.following.unknown != nil {
		p.found.heldSources = p.status.OutputSources
		return
	}
	if p.lostItsStatus() && p.evaluate(engine.CheckPolicies) {
		if !p.setRender(snapshot) || !p.carryOut(snapshot) {
			return
		}
	}
	p.nameOutputSources()
}

// lostItsStatus reports whether a suspended instance was once applied, as its
// finalizer shows, and now needs a render to find its objects.
func (p *pass) lostItsStatus() bool {
	return p.found.hold == suspended && p.status.InputsDigest == "" && !appliedByVendor(&p.status) && p.status.FirstAppliedAt == nil &&
		slices.Contains(p.instance.Finalizers, api.FinalizerInstance)
}

// nameOutputSources resolves parameters only for a source name that is not stored, as after an edit of the outputs.
func (p *pass) nameOutputSources() {
	evaluation, inventory := p.found.evaluation, p.found.outcome.Inventory
	sources := map[string]string{}
	expressions := evaluation.Template.Outputs.Expressions()
	for _, expression := range expressions {
		if name, stored := p.status.OutputSources[expression]; stored && engine.Names(inventory, name) {
			sources[expression] = name
		}
	}
	if len(sources) < len(expressions) {
		inputs, err := evaluation.Template.Resolve(p.instance, evaluation.Tenant, p.world.sources, engine.Generated{})
		if err != nil {
			p.found.namingErr, p.found.sourcesUnwatched = err, p.world.sources.Unwatched
			p.pauseFor(err)
			return
		}
		sources = overlay(inputs.OutputSources(inventory), sources)
	}
	p.found.heldSources = sources
}

func overlay(base, top map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	maps.Copy(merged, top)
	return merged
}
