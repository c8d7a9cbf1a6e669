package instance

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/engine"
)

func holdOf(instance *api.TemplateInstance, f following) report.Hold {
	switch {
	case instance.Spec.Suspend:
		return report.Suspended
	case f.template.IsOff() && instance.Status.FirstAppliedAt != nil && !f.template.Thaws(instance):
		return report.Frozen
	case f.unknown != nil:
		return report.RevisionNotStored
	}
	return report.NotHeld
}

// hold is the rest of the pass over an instance whose inputs are not followed.
func (p *pass) hold(snapshot *plan.Snapshot) {
	if snapshot.Pending() {
		// Until the caches answer, the last word on their state stands.
		p.found.Pause = untilWoken
		return
	}
	if p.found.Hold == report.Frozen && (!p.endHolds(snapshot) || !p.followFallbacks()) {
		return
	}
	if p.found.following.unknown != nil {
		p.found.HeldSources = p.status.OutputSources
		return
	}
	if p.lostItsStatus() && p.evaluate(engine.CheckPolicies) {
		// Only these tell the outputs that the objects may hold a Secret of the Template's.
		p.status.ResolvedParameters = p.found.Evaluation.Inputs.Status
		if !p.setRender(snapshot) || !p.carryOut(snapshot) {
			return
		}
	}
	p.nameOutputSources()
}

// holdForTurn leaves an instance alone whose parameters have failed, if they suit the revision that a rollout is bringing.
func (p *pass) holdForTurn(snapshot *plan.Snapshot) {
	f := p.found.following
	if p.found.Pause != nil || !f.awaitsTurn() {
		return
	}
	if rollout := f.current.Status.Rollout; engine.GoesBack(rollout) && rollout.Revision == f.current.Revision {
		return
	}
	w := p.reconciler.newWorld(p.ctx, p.key, p.state, p.state.inputs, p.instance, &p.status, &memory{})
	w.template = f.current
	coming := w.evaluate()
	suits := coming.Through(p.ctx, engine.ResolveParameters)
	switch p.found.SourcesUnwatched = cmp.Or(p.found.SourcesUnwatched, w.unwatchedSource()); {
	case isPending(coming.Err), suits && snapshot.Pending():
		p.found.Pause = untilWoken
	case suits:
		p.found.Hold, p.found.HeldSources = report.AwaitingTurn, p.status.OutputSources
	}
}

// endHolds prunes what a frozen instance has held, if someone has consented since. It reports whether the pass goes on.
func (p *pass) endHolds(snapshot *plan.Snapshot) (goOn bool) {
	// The entries say so until they are gone, and heldPrune only until there is consent.
	wasHeld := func(o *plan.Object) bool { return o.Entry.Loss != inventory.NoLoss }
	if p.found.EndsHolds = p.status.HeldPrune != nil || slices.ContainsFunc(snapshot.Objects, wasHeld); !p.found.EndsHolds {
		return true
	}
	snapshot.EndHolds()
	return p.carryOut(snapshot)
}

// followFallbacks thaws an instance that was applied with a defaultValue, once the source has the real one.
func (p *pass) followFallbacks() (goOn bool) {
	freeze := api.Clone(ptr.Deref(p.status.Freeze, api.Freeze{}))
	for _, parameter := range p.status.ResolvedParameters {
		if !parameter.UsedDefault {
			continue
		}
		err := p.found.following.template.ReadSource(p.found.Evaluation, parameter, p.world.sources)
		switch ignored := slices.Contains(freeze.IgnoredSources, parameter.Name); {
		case isPending(err):
			p.found.Pause = untilWoken
			return false
		case err == nil && !ignored:
			freeze.Thawed = true
		case err != nil && ignored && !report.IsTransient(err):
			// It is still missing, so nothing has been ignored.
			freeze.IgnoredSources = slices.DeleteFunc(freeze.IgnoredSources, func(name string) bool { return name == parameter.Name })
			p.status.Freeze = &freeze
		}
	}
	if p.found.SourcesUnwatched = p.world.unwatchedSource(); !freeze.Thawed {
		return true
	}
	status := p.status
	status.Freeze = &freeze
	p.restartAfter(p.store(status))
	return false
}

// lostItsStatus reports whether a suspended instance was once applied, as its
// finalizer shows, and now needs a render to find its objects.
func (p *pass) lostItsStatus() bool {
	blank := p.status.InputsDigest == "" && p.status.FirstAppliedAt == nil
	return p.found.Hold == report.Suspended && blank && slices.Contains(p.instance.Finalizers, api.FinalizerInstance)
}

// nameOutputSources resolves parameters only for a source name that is not stored, as after an edit of the outputs.
func (p *pass) nameOutputSources() {
	evaluation, inventory := p.found.Evaluation, p.found.Outcome.Inventory
	sources := map[string]string{}
	expressions := evaluation.Template.Outputs.Expressions()
	for _, expression := range expressions {
		if name, stored := p.status.OutputSources[expression]; stored && engine.Names(inventory, name) {
			sources[expression] = name
		}
	}
	if len(sources) < len(expressions) {
		inputs, err := evaluation.ResolveWithStandIns()
		if err != nil {
			p.found.NamingErr, p.found.SourcesUnwatched = err, p.world.unwatchedSource()
			p.pauseFor(err)
			return
		}
		for expression, name := range inputs.OutputSources(inventory) {
			sources[expression] = cmp.Or(sources[expression], name)
		}
	}
	p.found.HeldSources = sources
}
