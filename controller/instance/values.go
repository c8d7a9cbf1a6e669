package instance

import (
	"cmp"
	"errors"
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/events"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/render"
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

// keepValues stores the values of an instance that needs no apply: one that no object uses yet, or those of an older release.
func (p *pass) keepValues(snapshot *plan.Snapshot) {
	if p.world.records.HasDrafts() && p.found.FinalizerErr == nil {
		if err := p.record(snapshot, *p.found.Outcome); err != nil {
			p.found.Matched = false
			p.stop(err)
			return
		}
	}
	if p.status.Recording == nil && p.found.Evaluation.Passed < engine.RenderObjects {
		p.recordLiveValues()
	}
}

// recordLiveValues copies the random values out of objects that were applied without a record, before one of those is lost.
// The objects are fine without that, so a failure is only tried again.
func (p *pass) recordLiveValues() {
	evaluation := *p.found.Evaluation
	if !evaluation.Template.Usage.Volatile {
		p.found.Recording = &api.Recording{}
		return
	}
	var err error
	if evaluation.Through(p.ctx, engine.CheckPolicies) {
		p.found.Recording, err = p.world.records.Save(p.ctx, &evaluation, false)
	}
	if err = cmp.Or(evaluation.Err, err); err != nil && !isPending(err) && !errors.Is(err, render.ErrBusy) {
		p.found.Recording, p.found.RecordingFailed = nil, !report.IsFinal(err)
		p.logError(err, "Could not record the instance's random values")
	}
}

// loadOldVersions fills the memory after a restart.
func (p *pass) loadOldVersions() (err error) {
	if p.status.StoresOldVersions && p.memory.oldVersions == nil {
		p.memory.oldVersions, err = p.world.records.OldVersions(p.ctx)
	}
	return err
}
