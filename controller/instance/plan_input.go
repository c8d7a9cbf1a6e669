package instance

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

func (p *pass) observe(goal plan.Goal) *plan.Snapshot {
	instance, created := p.instance, p.instance.CreationTimestamp
	p.finishedJobs = p.state.finished.all()
	settings := plan.Settings{
		FinishedJobs: p.finishedJobs, Replaced: p.memory.replaced, OldVersions: p.memory.oldVersions,
		Goal: goal, Owner: marks.OwnerOf(instance, ""), AppliedInputs: p.status.InputsDigest, Hooks: hookRun(p.status.Hooks, p.status.InputsDigest),
		Now: time.Now(), Timeout: plan.Timeout(&p.status),
		InstanceRestored: p.memory.arrivedUsed || p.status.FirstAppliedAt.Before(&created),
	}
	last := p.reconciler.templateOf(&p.status)
	settings.MayBeChart, settings.Helm3 = last == nil || last.Spec.Helm != nil, last != nil && last.IsHelm3()
	if settings.InstanceRestored {
		settings.RestoreUntil = created.Add(restoreGrace)
	}
	if instance.DeletionTimestamp != nil {
		settings.DeletedAt = instance.DeletionTimestamp.Time
	}
	settings.WasIgnored = ignore.ParseAll(p.status.IgnoredFields)
	if evaluation := p.found.evaluation; evaluation != nil && evaluation.Passed >= engine.AdmitNamespace {
		template := evaluation.Template
		settings.Tenant, settings.Ignored, settings.Helm3 = evaluation.Tenant, template.Ignored, template.IsHelm3()
		settings.OnProbation = p.found.following.onProbation()
		settings.PruneLimit = plan.PruneLimitOf(instance, cmp.Or(template.Spec.Sync.PruneLimit, p.reconciler.config.DefaultPruneLimit), settings.Now)
		if p.found.following.needsOwnApproval(&instance.Status) {
			settings.PruneLimit.Limit = new(intstr.FromInt(0))
		}
		settings.ModeKnown, settings.Owner.StrictMark = true, marks.Strict(template.Template)
		settings.WaitForHealth, settings.Judge = template.WaitsForHealth(), func(ref object.Ref, live *object.Live) verdict.Verdict {
			// Where the CRD is not known yet the object counts as progressing, and the cache wakes the instance.
			judged, _ := template.Health.Judge(ref, live, p.state.definition)
			return judged
		}
		settings.Timeout = plan.Timeout(&api.InstanceStatus{HealthTimeout: healthTimeout(template)})
	}
	return plan.Observe(settings, p.status.RenderedResources, p.world)
}

// setRender makes the evaluation's render the snapshot's goal, or pauses the pass.
func (p *pass) setRender(snapshot *plan.Snapshot) bool {
	shared, pending := p.sharedCRDs()
	if pending != nil {
		p.pauseFor(pending)
		return false
	}
	snapshot.SetRender(p.render(shared))
	return true
}

func (p *pass) render(shared []object.Rendered) plan.Render {
	evaluation := p.found.evaluation
	inputs := evaluation.Inputs.Digest
	_, paused := engine.AwaitedValue(evaluation.Read)
	run := hookRun(p.found.hooks, inputs)
	objects, aside := p.split(evaluation.Objects, shared)
	var standIns []object.ID
	for _, rendered := range aside {
		if object.RunsAt(rendered, run.Event) {
			standIns = append(standIns, rendered.ID())
		}
	}
	return plan.Render{
		Hooks: run, StandIns: standIns, MayBeInstalled: p.found.hooks != nil && p.status.Hooks == nil && !p.found.hooks.Upgrade,
		Objects: objects, Inputs: inputs, Salts: evaluation.Inputs.Salts(objects), SameInputs: p.status.InputsDigest == inputs,
		LooksUp:       len(evaluation.Inputs.Lookups()) > 0,
		ValuesChanged: !slices.Equal(p.status.LiveValues, evaluation.Read), Outputs: valuesOf(evaluation.Read),
		Paused: paused, LookFirst: p.mayHaveLostGenerated() || p.world.generated.isUnchecked(),
		Once: evaluation.Template.IsOff(), First: p.status.FirstAppliedAt == nil, Suspended: p.instance.Spec.Suspend,
	}
}

// split sets aside what no plan is made for: the CRDs that others own, and the hooks whose names are taken.
func (p *pass) split(objects, shared []object.Rendered) (planned, aside []object.Rendered) {
	planned, aside = object.Distinct(objects, hookRun(p.found.hooks, "").Event)
	return slices.DeleteFunc(slices.Clone(planned), func(rendered object.Rendered) bool {
		return slices.ContainsFunc(shared, func(shared object.Rendered) bool { return shared.ID() == rendered.ID() })
	}), slices.Concat(shared, aside)
}

func valuesOf(read []api.LiveValue) (values []string) {
	for _, one := range read {
		if !one.Missing {
			values = append(values, one.Value)
		}
	}
	return values
}

// sharedCRDs returns what a chart's crds/ holds that exists already, and is not this instance's.
// The instance uses those as they are. The error is object.ErrPending.
func (p *pass) sharedCRDs() (shared []object.Rendered, err error) {
	applied := sync.OnceValue(func() []api.RenderedResource { return inventory.Applied(p.status.RenderedResources) })
	for _, rendered := range p.found.evaluation.Objects {
		if !rendered.FromChartCRDs || inventory.Lists(applied(), rendered.ID()) {
			continue
		}
		// Where it cannot be watched, the apply says what is missing.
		live, unknown := p.state.inputs.Named(rendered.Ref)
		if errors.Is(unknown, object.ErrPending) {
			err = unknown
		}
		if live != nil && live.InstanceUID != p.instance.UID {
			shared = append(shared, rendered)
		}
	}
	return shared, err
}

// triedChanges asks the server about an update that may turn into a recreation. The plan has asked only for one instance of each shape.
func (p *pass) triedChanges(snapshot *plan.Snapshot) []plan.Change {
	changes := plan.Changes(snapshot)
	if !slices.ContainsFunc(changes, func(change plan.Change) bool {
		return change.Verb == plan.Update && marks.MayRecreate(*change.Object.Rendered)
	}) {
		return changes
	}
	trial := plan.Observe(snapshot.Settings, p.status.RenderedResources, p.world)
	trial.SetRender(snapshot.Render)
	p.executor.DryRun(p.ctx, trial)
	return plan.Changes(trial)
}
