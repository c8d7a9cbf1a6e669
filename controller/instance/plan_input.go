package instance

import (
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

func (p *pass) planning() engine.Planning {
	return engine.Planning{Instance: p.instance, Status: &p.status, Evaluation: p.found.Evaluation, Last: p.reconciler.templateOf(&p.status), Caches: p.world}
}

func (p *pass) observe(goal plan.Goal) *plan.Snapshot {
	p.finishedJobs = p.state.finished.all()
	following := p.found.following
	options := engine.ObserveOptions{
		Hooks:         report.HookRun(p.status.Hooks, p.status.InputsDigest),
		Memory:        plan.Memory{FinishedJobs: p.finishedJobs, OldVersions: p.memory.oldVersions},
		PruneLimit:    p.reconciler.config.DefaultPruneLimit,
		NeedsApproval: following.needsOwnApproval(p.instance),
		OnProbation:   following.onProbation(),
	}
	if following.current != nil {
		options.Approvals = following.current.Annotations[api.AnnotationApprovePrunes]
	}
	statusBegan := p.status.FirstAppliedAt
	if conversion := p.status.Conversion; conversion != nil {
		statusBegan = &conversion.Since
	}
	if created := p.instance.CreationTimestamp; p.memory.arrivedUsed || statusBegan.Before(&created) {
		options.RestoreUntil = created.Add(ownapi.RestoreGrace)
	}
	return p.planning().Observe(goal, options)
}

// setRender makes the evaluation's render the snapshot's goal, or pauses the pass.
func (p *pass) setRender(snapshot *plan.Snapshot) bool {
	hooks, evaluation := p.found.Hooks, p.found.Evaluation
	p.redrawn = evaluation.Redrawn()
	err := p.planning().SetRender(snapshot, plan.Render{
		Hooks:          report.HookRun(hooks, evaluation.Inputs.Digest),
		MayBeInstalled: evaluation.Inputs.Release.BeginsInstall() && !p.instance.Spec.Suspend,
		LookFirst:      p.world.records.MayBeLost() || p.world.records.IsUnchecked(),
		NoRepairs:      p.rotatesFrozen,
		Consents:       p.found.following.consents(&p.status),
		NewRules:       p.predatesRules(),
		Suspended:      p.instance.Spec.Suspend,
	})
	p.pauseFor(err)
	return err == nil
}

// ExistingCRD watches the CRD by name, since it may lack our label.
func (w *world) ExistingCRD(rendered object.Rendered) (*object.Live, error) {
	return w.inputs.Named(rendered.Ref)
}

// Health counts an object as progressing while its CRD is not known. The cache then wakes the instance.
func (w *world) Health(ref object.Ref, live *object.Live) verdict.Verdict {
	judged, _ := w.template.Health.Judge(ref, live, w.state.definition)
	return judged
}

// triedChanges asks the server about an update that may turn into a recreation. The plan has asked only for one instance of each shape.
func (p *pass) triedChanges(snapshot *plan.Snapshot) []plan.Action {
	changes := plan.Changes(snapshot)
	if !slices.ContainsFunc(changes, plan.Action.AwaitsVerdict) {
		return changes
	}
	trial := snapshot.Copy()
	p.executor.DryRun(p.ctx, trial)
	return plan.Changes(trial)
}
