package instance

import (
	"errors"

	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/render"
)

const maxWithheldBytes = 1 << 10

// predatesRules reports whether the objects may differ from today's render of their inputs.
func (p *pass) predatesRules() bool {
	return p.status.RenderRules < engine.RenderRules || p.status.Withheld != ""
}

// review renders, once, an instance that an older version has settled. It records the random values before one of
// their objects is lost, and notes what today's rules would change and where its Secrets' values are.
// It writes no object, so a failure is only tried again.
func (p *pass) review(snapshot *plan.Snapshot) {
	rendered := p.found.Evaluation.Passed >= engine.RenderObjects
	if rendered || !p.found.Matched || p.status.RenderRules >= engine.RenderRules {
		return
	}
	evaluation := *p.found.Evaluation
	err := p.compareWith(&evaluation, snapshot.Copy())
	p.learnSecretFields(&evaluation)
	switch {
	case err == nil:
		p.found.Reviewed = true
	case isPending(err), errors.Is(err, render.ErrBusy):
		if p.needsHealth {
			// An upgrade takes one write.
			p.found.Pause = untilWoken
		}
	case report.IsFinal(err):
		p.found.Reviewed, p.found.Withheld = true, conditions.Clip("the render now fails: "+evaluation.Redact(err.Error()), maxWithheldBytes)
	default:
		p.found.RecordingFailed = true
		p.logError(err, "Could not render an instance that an older version has applied")
	}
}

func (p *pass) compareWith(evaluation *engine.Evaluation, trial *plan.Snapshot) error {
	if !evaluation.Through(p.ctx, engine.CheckPolicies) {
		return evaluation.Err
	}
	recording, err := p.world.records.Save(p.ctx, evaluation, false)
	if err != nil {
		return err
	}
	p.found.Recording = recording
	planning := p.planning()
	planning.Evaluation = evaluation
	if err := planning.SetRender(trial, plan.Render{NewRules: true}); err != nil {
		return err
	}
	planned := plan.Make(trial)
	outcome := planned.Outcome()
	if p.found.Withheld = report.DescribeWithheld(outcome); len(planned.Due()) == 0 && planned.Needs == plan.NeedsNothing {
		// The entries now say which Secrets hold no random value.
		p.found.Outcome.Inventory = outcome.Inventory
	}
	return nil
}
