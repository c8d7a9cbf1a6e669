package instance

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/events"
	"github.com/templet-io/templet/controller/instance/writer"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

const (
	// establishWithin is how long a CRD of our own may take to be served before that is a failure.
	establishWithin = 5 * time.Second
	// maxStaleRenders is how many passes in a row may be cut short by an output that has changed.
	maxStaleRenders = 5
)

// converge brings the objects to the evaluation's render.
func (p *pass) converge(snapshot *plan.Snapshot) {
	start, evaluation := time.Now(), p.found.Evaluation
	p.found.Hooks = p.hookStatus()
	if !p.setRender(snapshot) {
		return
	}
	if !p.confirmTurn(snapshot) {
		return
	}
	if snapshot.AwaitsJobWatch() {
		p.found.Pause = untilWoken
		return
	}
	if snapshot.Pruning.Unplanned {
		// A hold that lacked the recreations would be stored first, and someone could approve that.
		p.executor.FindRecreations(p.ctx, snapshot)
	}
	if len(evaluation.SkippedHooks) > 0 && !snapshot.Render.SameInputs {
		p.announce(corev1.EventTypeWarning, "HooksSkipped", "Left out the chart's hooks and tests: "+p.redact(events.SomeOf(evaluation.SkippedHooks))+
			"; set helm.hooks to Run to run the hooks")
	}
	for _, update := range evaluation.LossyUpdates {
		p.announce(corev1.EventTypeWarning, "CRDUpdateSkipped", update.String())
	}
	if !p.carryOut(snapshot) {
		return
	}
	outcome := p.found.Outcome
	// A render that changes no object has asked for no record.
	if err := p.saveRecords(snapshot, *outcome); err != nil {
		p.stop(err)
		return
	}
	p.reconciler.config.Metrics.Apply.Observe(start, !p.found.FailedObjects())
	p.reconciler.config.Metrics.DriftRepairs.Add(float64(len(outcome.Repaired)))
	if p.memory.staleRenders++; p.found.Pause == nil {
		p.memory.staleRenders = 0
	}
	if p.awaitsOwnKind(outcome) {
		p.found.Pause = inASecond
	}
	if outcome.HooksEnded && p.found.Pause == nil {
		p.endEvent(snapshot, *p.found.Hooks, evaluation.Objects)
		return
	}
	if p.found.Matched = p.found.Pause == nil; !p.found.Matched {
		for i := range outcome.Inventory {
			outcome.Inventory[i].Status = ""
		}
		_ = p.storePlanned(p.withInventory(snapshot, *outcome))
	}
}

// outputsHold reports whether the applies so far have left the outputs as the render read them.
// One that never rests is let pass after a few renders, or the later objects would never be applied.
func (p *pass) outputsHold() bool {
	evaluation := p.found.Evaluation
	return p.memory.staleRenders >= maxStaleRenders || engine.StillRead(evaluation.Read, p.world.Outputs(evaluation.Inputs))
}

// carryOut runs plans until nothing is due, and meets their needs in between. It
// reports whether it got that far. If not, the findings say why.
func (p *pass) carryOut(snapshot *plan.Snapshot) bool {
	for {
		last, err := p.executor.Run(p.ctx, snapshot)
		outcome := last.Outcome()
		switch {
		case err != nil:
		case last.Needs == plan.NeedsRestore:
			p.found.Pause = &work.Next{}
			p.found.Pause.NotAfter(time.Until(snapshot.RestoreUntil))
			return false
		case last.Needs == plan.NeedsUpgrade:
			p.storePredecessor(snapshot.Predecessor())
			return false
		case last.Needs == plan.NeedsRecord && p.instance.DeletionTimestamp != nil:
			err = p.storeRecord(snapshot, p.withInventory(snapshot, outcome))
		case last.Needs == plan.NeedsRender:
			p.found.Pause = atOnce
			return false
		case last.Needs == plan.NeedsRecord && snapshot.Render.MayBeInstalled && !p.found.Evaluation.ConfirmInstall():
			return false
		case last.Needs == plan.NeedsRecord:
			err = p.record(snapshot, outcome)
		case last.Needs == plan.NeedsOutputs && p.outputsHold():
			snapshot.OutputsChecked()
		default:
			if last.Needs == plan.NeedsOutputs {
				p.found.Pause = atOnce
			}
			p.found.Outcome = &outcome
			p.announceOutcome(outcome)
			return true
		}
		if err != nil {
			p.stop(err)
			return false
		}
	}
}

// stop ends the pass for an error that concerns no single object.
func (p *pass) stop(err error) {
	switch p.found.Outcome = nil; {
	case errors.Is(err, errPaced):
		p.found.Pause = inASecond
	case errors.Is(err, writer.ErrOutdated):
		p.found.Pause = withBackOff
	default:
		p.found.Refusal = err
		p.pauseFor(err)
	}
}

// awaitsOwnKind reports whether only a CRD that was just applied is not served yet.
func (p *pass) awaitsOwnKind(outcome *plan.Outcome) bool {
	isCRD := func(ref object.Ref) bool { return object.IsCRD(ref.ID()) }
	if slices.ContainsFunc(outcome.Applied, isCRD) || slices.ContainsFunc(outcome.Repaired, isCRD) {
		p.memory.definedKindAt = time.Now()
	}
	otherFailure := func(failure plan.Failure) bool { return !errors.Is(failure.Err, object.ErrUnknownKind) }
	return len(outcome.Unapplied) > 0 && !slices.ContainsFunc(outcome.Unapplied, otherFailure) && time.Since(p.memory.definedKindAt) < establishWithin
}

func (p *pass) announce(eventType, reason, message string) {
	p.reconciler.config.Events.Announce(p.instance, eventType, reason, message)
}

func (p *pass) announceOutcome(outcome plan.Outcome) {
	if p.status.FirstAppliedAt == nil {
		// The conditions say as much.
		outcome.Applied = nil
	}
	for _, done := range []struct {
		reason, verb string
		objects      []object.Ref
	}{
		{"TakenBack", "Took back", outcome.TakenBack},
		{"Recreated", "Deleted, to create again,", outcome.Recreated},
		{"HookStarted", "Created the hook", outcome.HooksStarted},
		{"Applied", "Applied", outcome.Applied},
		{"DriftRepaired", "Restored", outcome.Repaired},
		{"Pruned", "Deleted", outcome.Deleted},
		{"Released", "Left in place", outcome.Released},
	} {
		if len(done.objects) > 0 {
			p.announce(corev1.EventTypeNormal, done.reason, done.verb+" "+events.SomeOf(done.objects))
		}
	}
	for _, spared := range outcome.Spared {
		why := string(spared.Reason)
		if spared.Denied != nil {
			why += ": " + spared.Denied.Error()
		}
		p.announce(corev1.EventTypeWarning, "DataKept", fmt.Sprintf("Released %s instead of deleting it, because %s", spared.Ref, why))
	}
	if len(outcome.SmallClaims) > 0 {
		p.announce(corev1.EventTypeWarning, "ClaimTooSmall", "A claim template sizes only new claims, so raise spec.resources.requests.storage of these: "+
			p.redact(events.SomeOf(outcome.SmallClaims)))
	}
	if len(outcome.DroppedFields) > 0 {
		p.announce(corev1.EventTypeWarning, "UnknownFields", "Left out, as Helm 3 does, fields that the kind lacks: "+p.redact(events.SomeOf(outcome.DroppedFields)))
	}
}
