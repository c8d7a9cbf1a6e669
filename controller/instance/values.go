package instance

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/events"
	"github.com/templet-io/templet/engine"
)

// past is where a render of the pass finds its random values.
func (p *pass) past(snapshot *plan.Snapshot) *engine.Past {
	return &engine.Past{Status: &p.status, Snapshot: snapshot, Records: p.world.records, Find: p.executor.Find}
}

// saveRecords stores the generated and random values before any object gets one, and the old versions before any is lost.
func (p *pass) saveRecords(snapshot *plan.Snapshot, planned plan.Outcome) (err error) {
	if store := p.world.records; !p.valuesSaved {
		if p.found.Recording, err = store.Save(p.ctx, p.found.Evaluation, store.MayBeLost() && snapshot.Render.Paused); err != nil {
			return err
		}
		if p.valuesSaved = true; len(p.redrawn) > 0 {
			p.announce(corev1.EventTypeWarning, "ValuesRedrawn", "No record and no object still holds a random value of "+events.SomeOf(p.redrawn)+", so it is drawn anew")
		}
	}
	if !engine.IsInstalled(&p.status) {
		if err := p.fixValues(planned); err != nil {
			return err
		}
	}
	mayDiffer := len(planned.OldVersions) == 0 || !reflect.DeepEqual(planned.OldVersions, p.memory.oldVersions)
	if mayDiffer && snapshot.Goal == plan.MatchRender {
		stored, err := p.world.records.SaveOldVersions(p.ctx, planned.OldVersions)
		if err != nil {
			return err
		}
		p.found.StoresOldVersions, p.memory.oldVersions = stored, planned.OldVersions
	}
	return nil
}

// fixValues notes what the parameters are applied with, and records the immutable ones.
func (p *pass) fixValues(outcome plan.Outcome) error {
	evaluation := p.found.Evaluation
	if p.valuesFixed || evaluation.Passed < engine.ResolveParameters {
		return nil
	}
	applied, err := p.world.records.SaveFixed(p.ctx, evaluation.Inputs, outcome.Inventory)
	p.found.AppliedValues, p.valuesFixed = applied.String(), err == nil
	return err
}

// fixAppliedValues follows the apply, so that a change which the server has refused fixes nothing. Only a first apply must not wait for that.
func (p *pass) fixAppliedValues() {
	outcome := p.found.Outcome
	if outcome == nil || len(outcome.Unapplied) > 0 && len(outcome.Applied)+len(outcome.Recreated) == 0 {
		return
	}
	if err := p.fixValues(*outcome); err != nil {
		p.found.RecordingFailed = true
		p.logError(err, "Could not record the immutable parameters")
	}
}

// keepValues stores the values of an instance that needs no apply, since no object uses them yet.
func (p *pass) keepValues(snapshot *plan.Snapshot) {
	if p.world.records.HasDrafts() && p.found.FinalizerErr == nil {
		if err := p.record(snapshot, *p.found.Outcome); err != nil {
			p.found.Matched = false
			p.stop(err)
		}
	}
}

// loadOldVersions fills the memory after a restart.
func (p *pass) loadOldVersions() (err error) {
	if p.status.StoresOldVersions && p.memory.oldVersions == nil {
		p.memory.oldVersions, err = p.world.records.OldVersions(p.ctx)
	}
	return err
}
