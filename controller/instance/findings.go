package instance

import (
	"errors"
	"slices"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/redacttext"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

const (
	// pollSources is how often a source that cannot be watched is read again.
	pollSources = 15 * time.Second
	// pollAwaited is the same for an object that others wait for.
	pollAwaited = 2 * time.Second
	// patience is how long finalizers may take before the wait for them is reported.
	patience = 2 * time.Second
)

// findings is what one pass has learned and done.
type findings struct {
	// pause, when set, says why the rest is not to be reported yet.
	pause pause
	// restoreUntil comes with pausedForRestore.
	restoreUntil time.Time

	// evaluation is nil for an instance that is being deleted.
	evaluation *engine.Evaluation
	following  following
	generated  *generatedSecret
	hold       hold
	// hooks is the status that belongs to the evaluation's inputs. Deadline is when delete hooks are given up.
	hooks    *api.HookStatus
	deadline time.Time
	// redactor is that of the render which the delete hooks come from.
	redactor *redacttext.Redactor
	// sourcesUnwatched and objectsUnwatched say why a change of one of them could be missed.
	sourcesUnwatched, objectsUnwatched error

	// outcome is that of the last plan, if there was one.
	outcome *plan.Outcome
	// matched is set when that plan had the render as its goal, or the objects needed none.
	matched bool
	// refusal is what stopped the pass outside the evaluation and the plan.
	refusal error
	// finalizerErr is why a missing finalizer could not be put back.
	finalizerErr error
	// contested describes the objects whose repairs are backing off, until recheck.
	contested string
	recheck   time.Duration

	// heldSources are the output sources of a frozen or suspended instance, unless namingErr says why not.
	heldSources map[string]string
	namingErr   error
}

// pause is why a pass has nothing to report.
type pause int

const (
	notPaused pause = iota
	// pausedForCache ends when a cache has synced or a chart has arrived, which wakes the instance.
	pausedForCache
	// pausedForRender is a wait behind a slow render.
	pausedForRender
	// pausedForPace holds back an instance that changes too often.
	pausedForPace
	// pausedForOwnKind gives a CRD that was just applied a moment to be served.
	pausedForOwnKind
	// pausedForOutputs follows an apply that has changed an output which the render read.
	pausedForOutputs
	// pausedForRestart starts the pass again at once: for the next event of the hooks, or on another revision.
	pausedForRestart
	// pausedForRestore gives a restore time to bring back the missing objects.
	pausedForRestore
	// pausedForRetry follows a write to the instance that failed, as when it changed during the pass.
	pausedForRetry
	// finalized means that the instance is no longer ours to keep.
	finalized
)

// hold is why an instance is not applied.
type hold int

const (
	notHeld hold = iota
	suspended
	frozen
	revisionNotStored
)

// next says when the instance is due again although nothing has changed.
func (f findings) next(now time.Time) work.Next {
	next := f.nextWithoutHooks(now)
	if !f.deadline.IsZero() {
		next.NotAfter(f.deadline.Sub(now))
	}
	if f.outcome != nil && f.outcome.Hook != nil {
		if until := f.outcome.Hook.Until; !until.IsZero() {
			next.NotAfter(until.Sub(now))
		}
		if f.outcome.Hook.Started && !f.outcome.Hook.Watched {
			next.NotAfter(pollAwaited)
		}
	}
	return next
}

func (f findings) nextWithoutHooks(now time.Time) (next work.Next) {
	switch f.pause {
	case notPaused:
	case pausedForPace, pausedForOwnKind:
		return work.Next{After: time.Second}
	case pausedForOutputs, pausedForRestart:
		next.NotAfter(0)
		return next
	case pausedForRestore:
		next.NotAfter(f.restoreUntil.Sub(now))
		return next
	default:
		return work.Next{Retry: f.pause == pausedForRetry}
	}
	next.Retry = f.refusal != nil && !isFinal(f.refusal) || f.finalizerErr != nil ||
		f.failedObjects() || f.evaluationMayHeal() || isTransient(f.namingErr)
	if f.sourcesUnwatched != nil && (f.hold == notHeld || f.namingErr != nil) {
		next.NotAfter(pollSources)
	}
	if f.recheck > 0 {
		next.NotAfter(f.recheck)
	}
	if f.freezes() {
		// One more pass lets go of the sources.
		next.NotAfter(0)
	}
	if f.waitsUnwatched() {
		next.NotAfter(pollAwaited)
	}
	for _, awaited := range f.awaited() {
		next.NotAfter(awaited.Until.Sub(now))
		if reported := awaited.Since.Add(patience); now.Before(reported) {
			next.NotAfter(reported.Sub(now))
		} else if !awaited.Watched {
			next.NotAfter(pollAwaited)
		}
	}
	return next
}

func (f findings) awaited() []plan.Awaited {
	if f.outcome == nil {
		return nil
	}
	return f.outcome.Awaited
}

func (f findings) failedObjects() bool {
	return f.outcome != nil && len(f.outcome.Unapplied)+len(f.outcome.Unremoved)+len(f.outcome.Unmarked) > 0
}

// clean reports whether the objects are all as rendered, and nothing is left to prune.
func (f findings) clean() bool {
	return f.matched && len(f.outcome.Unapplied)+len(f.outcome.Unremoved)+len(f.outcome.Awaited)+len(f.outcome.Waiting)+len(f.outcome.Unready) == 0 &&
		f.outcome.Hook == nil && f.outcome.HeldPrune == nil && !f.outcome.PruneAwaitsRollout && !f.renderPaused()
}

func (f findings) renderPaused() bool {
	_, paused := engine.AwaitedValue(f.evaluation.Read)
	return paused
}

// waitsUnwatched reports whether the pass waits for an object that no event will tell about.
func (f findings) waitsUnwatched() bool {
	return f.outcome != nil && (slices.ContainsFunc(f.outcome.Waiting, func(waiting plan.Waiting) bool { return !waiting.Watched }) ||
		slices.ContainsFunc(f.outcome.Unready, func(unready plan.Unready) bool { return !unready.Watched }))
}

// freezes reports whether this was the one clean pass of an instance in off mode.
func (f findings) freezes() bool { return f.clean() && f.evaluation.Template.IsOff() }

// evaluationMayHeal reports whether a failed check may pass with no change that a watch would announce.
func (f findings) evaluationMayHeal() bool {
	e := f.evaluation
	switch {
	case e == nil || e.Err == nil:
		return false
	case e.Failed(engine.RenderObjects):
		// A render can also fail for want of an API or an object that the cluster gains later.
		failure, final := errors.AsType[*render.Error](e.Err)
		return !final || !failure.Limit && (e.Template.Spec.Helm != nil || len(e.Inputs.Lookups()) > 0)
	}
	return isTransient(e.Err)
}

// redact takes the values of source Secrets out of what others wrote.
func (f findings) redact(text string) string {
	return f.redactor.Text(f.evaluation.Redact(text))
}

func isFinal(err error) bool {
	_, unrenderable := errors.AsType[*render.Error](err)
	_, unresolved := errors.AsType[resolve.Problems](err)
	return unrenderable || unresolved
}

func isTransient(err error) bool {
	problems, _ := errors.AsType[resolve.Problems](err)
	return slices.ContainsFunc(problems, func(problem resolve.Problem) bool { return problem.Transient })
}
