package instance

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/drawn"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/events"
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
	start, evaluation := time.Now(), p.found.evaluation
	var pending error
	if p.shared, pending = p.sharedCRDs(); pending != nil {
		p.pauseFor(pending)
		return
	}
	p.found.hooks = p.hookStatus()
	snapshot.SetRender(p.render())
	if !p.confirmTurn(snapshot) {
		return
	}
	if snapshot.AwaitsJobWatch() {
		p.found.pause = pausedForCache
		return
	}
	if len(evaluation.SkippedHooks) > 0 && !snapshot.Render.SameInputs {
		p.announce(corev1.EventTypeWarning, "HooksSkipped", "Left out the chart's hooks and tests: "+p.redact(events.SomeOf(evaluation.SkippedHooks))+
			"; set helm.hooks to Run to run the hooks")
	}
	if !p.carryOut(snapshot) {
		return
	}
	outcome := p.found.outcome
	p.reconciler.config.Metrics.Apply.Observe(start, !p.found.failedObjects())
	p.reconciler.config.Metrics.DriftRepairs.Add(float64(len(outcome.Repaired)))
	p.memory.replaced, p.memory.oldVersions = outcome.Replaced, outcome.OldVersions
	if p.memory.staleRenders++; p.found.pause != pausedForOutputs {
		p.memory.staleRenders = 0
	}
	if p.awaitsOwnKind(outcome) {
		p.found.pause = pausedForOwnKind
	}
	if outcome.HooksEnded && p.found.pause == notPaused {
		p.storeHooks(p.withInventory(snapshot, *outcome), afterEvent(*p.found.hooks, evaluation.Objects))
		return
	}
	if p.found.matched = p.found.pause == notPaused; !p.found.matched {
		for i := range outcome.Inventory {
			outcome.Inventory[i].Status = ""
		}
		_ = p.store(p.withInventory(snapshot, *outcome))
	}
}

func (p *pass) render() plan.Render {
	evaluation := p.found.evaluation
	inputs := evaluation.Inputs.Digest
	_, paused := engine.AwaitedValue(evaluation.Read)
	run := hookRun(p.found.hooks, inputs)
	objects, aside := p.split(evaluation.Objects)
	var standIns []object.ID
	for _, rendered := range aside {
		if object.RunsAt(rendered, run.Event) {
			standIns = append(standIns, rendered.ID())
		}
	}
	return plan.Render{
		Hooks: run, StandIns: standIns, MayBeInstalled: p.found.hooks != nil && p.status.Hooks == nil && !p.found.hooks.Upgrade,
		Objects: objects, Inputs: inputs, Salts: evaluation.Inputs.Salts(objects), SameInputs: p.status.InputsDigest == inputs,
		Volatile: evaluation.Template.Usage.Volatile, LooksUp: len(evaluation.Inputs.Lookups()) > 0, Remembered: p.memory.draw.isFor(evaluation.Inputs),
		ValuesChanged: !slices.Equal(p.status.LiveValues, evaluation.Read), Outputs: valuesOf(evaluation.Read),
		Paused: paused, LookFirst: p.mayHaveLostGenerated() || p.world.generated.isUnchecked(),
		Once: evaluation.Template.IsOff(), First: p.status.FirstAppliedAt == nil, Suspended: p.instance.Spec.Suspend,
	}
}

// split sets aside what no plan is made for: the CRDs that others own, and the hooks whose names are taken.
func (p *pass) split(objects []object.Rendered) (planned, aside []object.Rendered) {
	planned, aside = object.Distinct(objects, hookRun(p.found.hooks, "").Event)
	return slices.DeleteFunc(slices.Clone(planned), func(rendered object.Rendered) bool {
		return slices.ContainsFunc(p.shared, func(shared object.Rendered) bool { return shared.ID() == rendered.ID() })
	}), slices.Concat(p.shared, aside)
}

func valuesOf(read []api.LiveValue) (values []string) {
	for _, one := range read {
		if !one.Missing {
			values = append(values, one.Value)
		}
	}
	return values
}

// outputsHold reports whether the applies so far have left the outputs as the render read them.
// One that never rests is let pass after a few renders, or the later objects would never be applied.
func (p *pass) outputsHold() bool {
	evaluation := p.found.evaluation
	return p.memory.staleRenders >= maxStaleRenders || engine.StillRead(evaluation.Read, p.world.Outputs(evaluation.Inputs))
}

// carryOut runs plans until nothing is due, and meets their needs in between. It
// reports whether it got that far. If not, the findings say why.
func (p *pass) carryOut(snapshot *plan.Snapshot) bool {
	var recovery drawn.Recovery
	for {
		last, err := p.executor.Run(p.ctx, snapshot)
		outcome := last.Outcome()
		switch {
		case err != nil:
		case outcome.AwaitsRestore:
			p.found.pause, p.found.restoreUntil = pausedForRestore, snapshot.RestoreUntil
			return false
		case last.Needs == plan.NeedsUpgrade:
			p.found.pause, p.memory.predecessor = pausedForRestart, snapshot.Predecessor()
			return false
		case last.Needs == plan.NeedsRecord && p.instance.DeletionTimestamp != nil:
			err = p.storeRecord(snapshot, p.withInventory(snapshot, outcome))
		case last.Needs == plan.NeedsDraw:
			recovery, err = p.recoverDraw(snapshot)
		case last.Needs == plan.NeedsRecord:
			if err = p.record(snapshot, outcome); err == nil {
				p.announceLoss(recovery)
				p.remember(snapshot)
				recovery = drawn.Recovery{}
			}
		case last.Needs == plan.NeedsOutputs && p.outputsHold():
			snapshot.OutputsChecked()
		default:
			if last.Needs == plan.NeedsOutputs {
				p.found.pause = pausedForOutputs
			}
			p.found.outcome = &outcome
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
	switch p.found.outcome = nil; {
	case errors.Is(err, errPaced):
		p.found.pause = pausedForPace
	case errors.Is(err, errOutdated):
		p.found.pause = pausedForRetry
	default:
		p.found.refusal = err
		p.pauseFor(err)
	}
}

// recoverDraw renders a second time, to see which values are drawn, and takes those from the live objects.
func (p *pass) recoverDraw(snapshot *plan.Snapshot) (drawn.Recovery, error) {
	evaluation := p.found.evaluation
	// The remembered draw would answer in place of a render.
	p.memory.draw = rememberedDraw{}
	second, err := evaluation.RenderAgain(p.ctx)
	if err != nil {
		return drawn.Recovery{}, err
	}
	first, _ := p.split(evaluation.Objects)
	second, _ = p.split(second)
	recovery, err := drawn.Recover(first, second, snapshot.Holders())
	if err == nil {
		snapshot.SetDraw(recovery)
	}
	return recovery, err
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
	p.reconciler.config.Events.Announce(api.KindInstance, &p.instance.ObjectMeta, eventType, reason, message)
}

func (p *pass) announceLoss(recovery drawn.Recovery) {
	if len(recovery.Lost) == 0 {
		return
	}
	remedy := "it is drawn anew, and the objects that were taken back keep theirs"
	if recovery.Redrawn {
		remedy = "all random values are drawn anew, so that the objects agree"
	}
	p.announce(corev1.EventTypeWarning, "ValuesRedrawn", "No object still holds a random value of "+events.SomeOf(recovery.Lost)+": "+remedy)
}

func (p *pass) announceOutcome(outcome plan.Outcome) {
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
	if len(outcome.DroppedFields) > 0 {
		p.announce(corev1.EventTypeWarning, "UnknownFields", "Left out, as Helm 3 does, fields that the kind lacks: "+p.redact(events.SomeOf(outcome.DroppedFields)))
	}
}
