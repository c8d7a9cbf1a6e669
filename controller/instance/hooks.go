package instance

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// hookRun returns the event that a status has under way.
func hookRun(hooks *api.HookStatus, inputsDigest string) plan.HookRun {
	if hooks == nil || hooks.Event == "" {
		return plan.HookRun{}
	}
	return plan.HookRun{Event: hooks.Event, ID: fmt.Sprintf("%s-%d-%s", hooks.Event, hooks.Revision, shortDigest(inputsDigest))}
}

// firstEvent returns the first of the events that has a hook, or "".
func firstEvent(objects []object.Rendered, events ...string) string {
	for _, event := range events {
		if slices.ContainsFunc(objects, func(rendered object.Rendered) bool { return object.RunsAt(rendered, event) }) {
			return event
		}
	}
	return ""
}

func afterUpgrade(finishesInstall bool) []string {
	if finishesInstall {
		return []string{object.PostInstall, object.PostUpgrade}
	}
	return []string{object.PostUpgrade}
}

// afterEvent returns the status that follows the end of its event.
func afterEvent(hooks api.HookStatus, objects []object.Rendered) *api.HookStatus {
	switch ended := hooks.Event; ended {
	case object.PreInstall:
		hooks.Event = firstEvent(objects, object.PostInstall)
	case object.PreUpgrade:
		hooks.Event = firstEvent(objects, afterUpgrade(hooks.FinishesInstall)...)
	case object.PreDelete:
		hooks.Event = firstEvent(objects, object.PostDelete)
		hooks.OnDelete = hooks.Event != ""
	default:
		hooks.Event, hooks.FinishesInstall, hooks.OnDelete = "", false, hooks.OnDelete && ended != object.PostDelete
	}
	return &hooks
}

// hookStatus goes on with the stored install or upgrade, or starts one for new inputs.
func (p *pass) hookStatus() *api.HookStatus {
	evaluation, last := p.found.evaluation, p.status.Hooks
	if !evaluation.Template.RunsHooks() {
		return nil
	}
	if last != nil && last.Revision == evaluation.Inputs.Release.Revision {
		return last
	}
	release, objects := evaluation.Inputs.Release, evaluation.Objects
	next := &api.HookStatus{Revision: release.Revision, Upgrade: release.Upgrade, OnDelete: firstEvent(objects, object.PreDelete, object.PostDelete) != ""}
	switch {
	case last == nil && p.memory.predecessor == plan.SameInstall:
	case release.Upgrade:
		next.FinishesInstall = last != nil && (last.Event == object.PostInstall || last.FinishesInstall && last.Event != "")
		next.Event = firstEvent(objects, append([]string{object.PreUpgrade}, afterUpgrade(next.FinishesInstall)...)...)
	default:
		next.Event = firstEvent(objects, object.PreInstall, object.PostInstall)
	}
	return next
}

// runDeleteHooks takes a deletion through the event that is under way. It reports whether there is none left.
func (p *pass) runDeleteHooks(snapshot *plan.Snapshot) (ended bool) {
	hooks, deadline := p.status.Hooks, snapshot.DeletedAt.Add(snapshot.Timeout)
	switch {
	case hooks == nil || !hooks.OnDelete && hooks.Event == "":
		return true
	case !hooks.OnDelete || hooks.Event == object.PreInstall || snapshot.Goal == plan.ReleaseAll || p.world.Terminating(p.key.Namespace):
		// Nothing was installed, nothing is removed, or nothing could be created.
		p.endDeleteHooks("")
		return false
	case !time.Now().Before(deadline):
		p.endDeleteHooks(fmt.Sprintf("they did not finish within %s", snapshot.Timeout))
		return false
	}
	p.found.deadline = deadline
	objects, hopeless, err := p.deleteHooks()
	if hopeless {
		p.endDeleteHooks("the chart cannot be rendered: " + err.Error())
		return false
	} else if err != nil {
		p.stop(fmt.Errorf("rendering the chart's delete hooks, until %s at the latest: %w", deadline.UTC().Format(time.RFC3339), err))
		return false
	}
	if hooks.Event != object.PreDelete && hooks.Event != object.PostDelete {
		next := *hooks
		next.Event = firstEvent(objects, object.PreDelete, object.PostDelete)
		next.OnDelete = next.Event != ""
		p.storeHooks(p.status, &next)
		return false
	}
	distinct, _ := object.Distinct(objects, hooks.Event)
	if snapshot.SetDeleteHooks(hookRun(hooks, p.status.InputsDigest), distinct); snapshot.AwaitsJobWatch() {
		p.found.pause = pausedForCache
	} else if p.carryOut(snapshot) && p.found.outcome.HooksEnded {
		p.storeHooks(p.withInventory(snapshot, *p.found.outcome), afterEvent(*hooks, objects))
	}
	return false
}

// endDeleteHooks ends the pass too. The next one finds no hook left, and deletes.
func (p *pass) endDeleteHooks(problem string) {
	next := *p.status.Hooks
	next.Event, next.OnDelete = "", false
	if p.storeHooks(p.status, &next); problem != "" && p.found.pause == pausedForRestart {
		p.announce(corev1.EventTypeWarning, "HooksSkipped", "Going on without the chart's delete hooks: "+problem)
	}
}

// storeHooks ends the pass, so that the next one starts from what is stored.
func (p *pass) storeHooks(status api.InstanceStatus, hooks *api.HookStatus) {
	status.Hooks, p.found.pause = hooks, pausedForRestart
	if p.store(status) != nil {
		p.found.pause = pausedForRetry
	}
}

// deleteHooks needs the Template and the sources, which may have gone with the instance. It is hopeless to wait for those.
func (p *pass) deleteHooks() (_ []object.Rendered, hopeless bool, err error) {
	if unknown := p.found.following.unknown; unknown != nil {
		return nil, !isPending(unknown), unknown
	}
	evaluation := engine.Evaluate(p.instance, p.reconciler.config.TrustedNamespaces, p.world)
	if !evaluation.Through(p.ctx, engine.CheckPolicies) {
		err = evaluation.Err
		mayHeal := isPending(err) || isTransient(err) || evaluation.Failed(engine.RenderObjects) && !isFinal(err)
		return nil, !mayHeal, errRedacted{err, evaluation.Redact(err.Error())}
	}
	p.found.redactor = evaluation.Inputs.Redactor
	return slices.DeleteFunc(evaluation.Objects, func(rendered object.Rendered) bool {
		return !object.RunsAt(rendered, object.PreDelete, object.PostDelete)
	}), false, nil
}

type errRedacted struct {
	cause   error
	message string
}

func (e errRedacted) Error() string { return e.message }
func (e errRedacted) Unwrap() error { return e.cause }
