package instance

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// afterEvent returns the status that follows the end of its event.
func afterEvent(hooks api.HookStatus, objects []object.Rendered) *api.HookStatus {
	switch ended, events := hooks.Event, engine.HookEvents(hooks); ended {
	case events[0]:
		hooks.Event = engine.FirstEvent(objects, events[1:]...)
	case object.PreDelete:
		hooks.Event = engine.FirstEvent(objects, object.PostDelete)
		hooks.OnDelete = hooks.Event != ""
	default:
		hooks.Event, hooks.FinishesInstall, hooks.OnDelete = "", false, hooks.OnDelete && ended != object.PostDelete
	}
	return &hooks
}

// hookStatus goes on with a chart's stored release, or starts one for new inputs.
func (p *pass) hookStatus() *api.HookStatus {
	evaluation := p.found.Evaluation
	release, objects := evaluation.Inputs.Release, evaluation.Objects
	switch {
	case evaluation.Template.Spec.Helm == nil:
		return nil
	case !release.IsNew:
		return p.status.Hooks
	}
	next := release.HookStatus
	if next.OnDelete = engine.FirstEvent(objects, object.PreDelete, object.PostDelete) != ""; !release.HooksHaveRun {
		next.Event = engine.FirstEvent(objects, engine.HookEvents(next)...)
	}
	return &next
}

// runDeleteHooks takes a deletion through the event that is under way. It reports whether there is none left.
func (p *pass) runDeleteHooks(snapshot *plan.Snapshot) (ended bool) {
	hooks, deadline := p.status.Hooks, snapshot.DeletedAt.Add(snapshot.Timeout)
	if hooks == nil || !hooks.OnDelete && hooks.Event == "" {
		return true
	}
	begun := hooks.Event == object.PreDelete || hooks.Event == object.PostDelete
	// A chart may have joined a gotemplate whose objects are there.
	installed := engine.IsInstalled(&p.status) && hooks.Event != object.PreInstall
	switch {
	case !hooks.OnDelete, !begun && !installed, snapshot.Goal == plan.ReleaseAll, p.world.Terminating(p.key.Namespace):
		// Nothing is removed, or nothing could be created. Or nothing was installed, and the hooks could harm the release that was in the way.
		p.endDeleteHooks("")
		return false
	case !time.Now().Before(deadline):
		p.endDeleteHooks(fmt.Sprintf("they did not finish within %s", snapshot.Timeout))
		return false
	}
	p.found.Deadline = deadline
	objects, hopeless, err := p.deleteHooks(snapshot)
	if hopeless {
		p.endDeleteHooks("the chart cannot be rendered: " + err.Error())
		return false
	} else if err != nil {
		p.stop(fmt.Errorf("rendering the chart's delete hooks, until %s at the latest: %w", deadline.UTC().Format(time.RFC3339), err))
		return false
	}
	if !begun {
		next := *hooks
		next.Event = engine.FirstEvent(objects, object.PreDelete, object.PostDelete)
		next.OnDelete = next.Event != ""
		p.storeHooks(&next)
		return false
	}
	distinct, _ := object.Distinct(objects, hooks.Event)
	if snapshot.SetDeleteHooks(report.HookRun(hooks, p.status.InputsDigest), distinct, p.world); snapshot.AwaitsJobWatch() {
		p.found.Pause = untilWoken
	} else if p.carryOut(snapshot) && p.found.Outcome.HooksEnded {
		p.endEvent(snapshot, *hooks, objects)
	}
	return false
}

// endDeleteHooks ends the pass too. The next one finds no hook left, and deletes.
func (p *pass) endDeleteHooks(problem string) {
	next := *p.status.Hooks
	next.Event, next.OnDelete = "", false
	if p.storeHooks(&next) && problem != "" {
		p.announce(corev1.EventTypeWarning, "HooksSkipped", "Going on without the chart's delete hooks: "+problem)
	}
}

func (p *pass) storeHooks(hooks *api.HookStatus) (stored bool) {
	status := p.status
	status.Hooks = hooks
	return p.restartAfter(p.store(status))
}

// endEvent stores the next event together with the results of this one's hooks.
func (p *pass) endEvent(snapshot *plan.Snapshot, hooks api.HookStatus, objects []object.Rendered) {
	status := p.withInventory(snapshot, *p.found.Outcome)
	status.Hooks = afterEvent(hooks, objects)
	p.restartAfter(p.storePlanned(status))
}

// storePredecessor has the next pass render an upgrade instead of an install.
func (p *pass) storePredecessor(found plan.Predecessor) {
	status := p.status
	if status.Predecessor = api.PredecessorOther; found == plan.SameInstall {
		status.Predecessor = api.PredecessorSame
	}
	p.restartAfter(p.store(status))
}

// restartAfter ends the pass after a write, so that the next one starts from what is stored.
func (p *pass) restartAfter(err error) (stored bool) {
	if p.found.Pause = atOnce; err != nil {
		p.found.Pause = withBackOff
	}
	return err == nil
}

// deleteHooks prefers those that were recorded. A render needs the Template and the sources, which
// may have gone with the instance. It is hopeless to wait for those.
func (p *pass) deleteHooks(snapshot *plan.Snapshot) (_ []object.Rendered, hopeless bool, err error) {
	if recorded, err := p.world.records.DeleteHooks(p.ctx); err != nil || len(recorded) > 0 {
		return recorded, false, err
	}
	if unknown := p.found.following.unknown; unknown != nil {
		return nil, !isPending(unknown), unknown
	}
	evaluation := p.world.evaluate()
	if evaluation.Past = p.past(snapshot); !evaluation.Through(p.ctx, engine.CheckPolicies) {
		err = evaluation.Err
		renderMayHeal := evaluation.Failed(engine.RenderObjects) && !report.IsFinal(err)
		mayHeal := isPending(err) || report.IsTransient(err) || renderMayHeal
		return nil, !mayHeal, errRedacted{err, evaluation.Redact(err.Error())}
	}
	p.found.Redactor = evaluation.Inputs.Redactor
	return engine.DeleteHooks(evaluation.Objects), false, nil
}

type errRedacted struct {
	cause   error
	message string
}

func (e errRedacted) Error() string { return e.message }
func (e errRedacted) Unwrap() error { return e.cause }
