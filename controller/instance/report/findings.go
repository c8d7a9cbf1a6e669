package report

import (
	"errors"
	"slices"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/dependencies"
	"github.com/templet-io/templet/internal/redacttext"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

const (
	// pollSources is how often a source that cannot be watched is read again.
	pollSources = 15 * time.Second
	// PollAwaited is the same for an object that others wait for.
	PollAwaited = 2 * time.Second
	// patience is how long finalizers may take before the wait for them is reported.
	patience = 2 * time.Second
)

// Findings is what one pass has learned and done.
type Findings struct {
	// Pause is set when the rest is not to be reported yet, and says when to go on.
	Pause *work.Next

	// Awaiting is all that is found of an instance that has yet to take over from another kind.
	Awaiting *Awaiting
	// Evaluation is nil for an instance that is being deleted.
	Evaluation *engine.Evaluation
	Hold       Hold
	// Wait belongs to the hold AwaitingDependencies. Holders describes the dependants that a deletion waits for.
	Wait    *dependencies.Wait
	Holders string
	// Thawed is set while a frozen instance applies an edit or a source, and EndsHolds when it has looked at its held prune.
	Thawed, EndsHolds bool
	// Reviewed is set when settled objects have been compared with today's render. Withheld says what differs.
	Reviewed bool
	Withheld string
	// SecretFields is set when they were learned from a render that is not applied, and TraceFailed if that is to be tried again.
	SecretFields *api.SecretFields
	TraceFailed  bool
	// AwaitsRestore is set while a restore may yet bring the objects that would let the instance go on.
	AwaitsRestore bool
	// Generated has the parameters whose values are stored, or once were.
	Generated []string
	// AppliedValues is set once the status is to say that the evaluation's parameters are applied.
	AppliedValues string
	// Recording is set once the render's values are stored, and RecordingFailed if that is to be tried again.
	Recording                          *api.Recording
	RecordingFailed, StoresOldVersions bool
	// Rotation is the answer to give once everything is applied.
	Rotation *api.RotationStatus
	// Hooks is the status that belongs to the evaluation's inputs. Deadline is when delete hooks are given up.
	Hooks    *api.HookStatus
	Deadline time.Time
	// Redactor is that of the render which the delete hooks come from.
	Redactor *redacttext.Redactor
	// SourcesUnwatched and ObjectsUnwatched say why a change of one of them could be missed.
	SourcesUnwatched, ObjectsUnwatched error

	// Turn is the instance's part in a rollout. UnknownRevision says why the evaluation's Template is only a stand-in.
	Turn                                    *api.Turn
	TurnIsNew, AwaitsTurn, NeedsOwnApproval bool
	UnknownRevision                         error

	// Outcome is that of the last plan, if there was one.
	Outcome *plan.Outcome
	// Matched is set when that plan had the render as its goal, or the objects needed none.
	Matched bool
	// Refusal is what stopped the pass outside the evaluation and the plan.
	Refusal error
	// FinalizerErr is why a missing finalizer could not be put back.
	FinalizerErr error
	// Contested describes the objects whose repairs are backing off, until Recheck.
	Contested string
	Recheck   time.Duration

	// HeldSources are the output sources of a frozen or suspended instance, unless NamingErr says why not.
	HeldSources map[string]string
	NamingErr   error
}

// Hold is why an instance is not applied.
type Hold int

// The holds.
const (
	NotHeld Hold = iota
	Suspended
	Frozen
	RevisionNotStored
	// AwaitingTurn is for parameters that suit only the coming revision.
	AwaitingTurn
	AwaitingDependencies
)

// Next says when the instance is due again although nothing has changed.
func (f Findings) Next(now time.Time) work.Next {
	next := f.nextWithoutHooks(now)
	if !f.Deadline.IsZero() {
		next.NotAfter(f.Deadline.Sub(now))
	}
	if f.Outcome != nil && f.Outcome.Hook != nil {
		if until := f.Outcome.Hook.Until; !until.IsZero() {
			next.NotAfter(until.Sub(now))
		}
		if f.Outcome.Hook.Started && !f.Outcome.Hook.Watched {
			next.NotAfter(PollAwaited)
		}
	}
	return next
}

func (f Findings) nextWithoutHooks(now time.Time) (next work.Next) {
	if f.Pause != nil {
		return *f.Pause
	}
	if f.Awaiting != nil {
		return work.Next{Retry: f.Awaiting.Retry}
	}
	if f.Wait != nil {
		// Its sources count only once the wait ends, and an event tells of that.
		return next
	}
	refusalMayEnd := f.Refusal != nil && !IsFinal(f.Refusal)
	writeFailed := f.FinalizerErr != nil || f.FailedObjects() || f.RecordingFailed
	readMayHeal := f.evaluationMayHeal() || IsTransient(f.NamingErr) || f.TraceFailed || f.AwaitsRestore
	// No watch tells of a new grant.
	lacksGrant := holdsLoss(f.Outcome, func(loss inventory.Loss) bool { return loss == inventory.UnknownLoss })
	next.Retry = refusalMayEnd || writeFailed || readMayHeal || lacksGrant
	if f.SourcesUnwatched != nil {
		next.NotAfter(pollSources)
	}
	if f.Recheck > 0 {
		next.NotAfter(f.Recheck)
	}
	if tracedWhileHeld := f.Hold != NotHeld && f.SecretFields != nil; f.freezes() || tracedWhileHeld {
		// One more pass lets go of the sources.
		next.NotAfter(0)
	}
	if f.waitsUnwatched() {
		next.NotAfter(PollAwaited)
	}
	for _, awaited := range f.awaited() {
		next.NotAfter(awaited.Until.Sub(now))
		if reported := awaited.Since.Add(patience); now.Before(reported) {
			next.NotAfter(reported.Sub(now))
		} else if !awaited.Watched {
			next.NotAfter(PollAwaited)
		}
	}
	return next
}

func (f Findings) awaited() []plan.Awaited {
	if f.Outcome == nil {
		return nil
	}
	return f.Outcome.Awaited
}

// FailedObjects reports whether a write to an object failed.
func (f Findings) FailedObjects() bool {
	return f.Outcome != nil && len(f.Outcome.Unapplied)+len(f.Outcome.Unremoved)+len(f.Outcome.Unmarked) > 0
}

// clean reports whether the objects are all as rendered, and nothing is left to prune but what awaits consent.
func (f Findings) clean() bool {
	if !f.Matched || f.renderPaused() {
		return false
	}
	o := f.Outcome
	failed := len(o.Unapplied)+len(o.Unremoved) > 0
	waits := len(o.Awaited)+len(o.Waiting)+len(o.Unready) > 0 || o.Hook != nil || holdsRecreation(o)
	pruneIsLeft := overLimit(o) || o.PruneAwaitsRollout
	return !failed && !waits && !pruneIsLeft
}

func (f Findings) renderPaused() bool {
	_, paused := engine.AwaitedValue(f.Evaluation.Read)
	return paused
}

// waitsUnwatched reports whether the pass waits for an object that no event will tell about.
func (f Findings) waitsUnwatched() bool {
	return f.Outcome != nil && (slices.ContainsFunc(f.Outcome.Waiting, func(waiting plan.Waiting) bool { return !waiting.Watched }) ||
		slices.ContainsFunc(f.Outcome.Unready, func(unready plan.Unready) bool { return !unready.Watched }))
}

// freezes reports whether this was the one clean pass of an instance in off mode.
func (f Findings) freezes() bool { return f.clean() && f.Evaluation.Template.IsOff() }

// evaluationMayHeal reports whether a failed check may pass with no change that a watch would announce.
func (f Findings) evaluationMayHeal() bool {
	e := f.Evaluation
	switch {
	case e == nil || e.Err == nil:
		return false
	case e.Failed(engine.RenderObjects):
		// A render can also fail for want of an API or an object that the cluster gains later.
		failure, final := errors.AsType[*render.Error](e.Err)
		readsCluster := e.Template.ChartMayBeAtFault(e.Err) || len(e.Inputs.Lookups()) > 0
		return !final || !failure.Limit && readsCluster
	}
	return IsTransient(e.Err)
}

// Redact takes the values of source Secrets out of what others wrote.
func (f Findings) Redact(text string) string {
	return f.Redactor.Text(f.Evaluation.Redact(text))
}

// IsFinal reports whether the same inputs would fail again.
func IsFinal(err error) bool {
	_, unrenderable := errors.AsType[*render.Error](err)
	_, unresolved := errors.AsType[resolve.Problems](err)
	return unrenderable || unresolved
}

// IsTransient reports whether a source may be readable at the next try.
func IsTransient(err error) bool {
	problems, _ := errors.AsType[resolve.Problems](err)
	return problems.MayHeal()
}
