package plan

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

var errNoHook = errors.New("a hook would replace it, but it is not this instance's and was not made by a hook: delete or rename it")

// hookPhase is one of the two phases that run the hooks of the event that is under way, one at a time.
type hookPhase bool

const beforeObjects, afterObjects hookPhase = true, false

func (p Plan) isUnderWay(phase hookPhase) bool {
	run := p.snapshot.Hooks
	isPre := run.precedesApply() || run.Event == object.PreDelete
	return run.Event != "" && !p.frozen && hookPhase(isPre) == phase
}

// holdHooks says why the phase cannot end in this pass.
func (p *Plan) holdHooks(phase hookPhase) Hold {
	if !p.isUnderWay(phase) {
		return ""
	}
	run, starts := p.snapshot.Hooks, withReason(HookDue)
	if run.Event == object.PostDelete {
		// This is the one event that follows the prune phase.
		if p.has(func(a Action) bool { return a.leaves() && a.Verb != Forget }) {
			p.hold(ForOrder, starts)
		}
		return ""
	}
	if run.Event != object.PreDelete && p.hasDue(starts) {
		p.holdForObjects(starts)
	}
	return ForStep
}

// holdForObjects has the next hook wait until the objects that come before it are applied. As in Helm, it waits for
// their health only on request, since they may need what the hook makes. A CRD is of no use before it is healthy.
func (p *Plan) holdForObjects(starts filter) {
	// As in Helm, nothing is started for objects that belong to someone else.
	if p.has(Action.conflicts) {
		p.hold(ForFailure, starts)
	}
	s := p.snapshot
	if objectsAreUnknown := s.Render.Paused && !s.Hooks.precedesApply(); objectsAreUnknown {
		p.hold(ForStep, starts)
	}
	unready := p.unready(func(o *Object, health verdict.Verdict) bool {
		comesLater := s.Hooks.precedesApply() && !s.goesBeforeHooks(o)
		healthMatters := object.IsCRD(o.Ref.ID()) || s.Pruning.AwaitsHealth && !s.Hooks.precedesApply()
		mayBeUnhealthy := health.State != verdict.Healthy && !healthMatters
		return comesLater || mayBeUnhealthy || health.AwaitsConsumer
	})
	if len(unready) > 0 {
		p.hold(ForStep, starts)
	}
	if len(p.gate) == 0 {
		p.gate = unready
	}
}

func (p Plan) startHooks(phase hookPhase) bool {
	return p.isUnderWay(phase) && p.startFirst(withReason(HookEnded), withReason(HookDue))
}

// hookProgress is how far the hooks of an event have come.
type hookProgress struct {
	*Snapshot
	// current is the first hook that has not succeeded, and spent the last one that its policy deletes now.
	current, spent *Object
	// earlier is a hook of an earlier run that is still running, and is given until its timeout.
	earlier *Object
}

func newHookProgress(p Plan) hookProgress {
	h := hookProgress{Snapshot: p.snapshot}
	if p.frozen {
		return h
	}
	if at := slices.IndexFunc(h.hooks, func(o *Object) bool { return !o.namespaceGoing && !h.ended(o, object.JobComplete) }); at >= 0 {
		h.current = h.hooks[at]
	}
	for _, o := range h.hooks {
		if h.isSpent(o) {
			h.spent = o
		}
	}
	if h.current == nil || h.Hooks.isDeletion() {
		return h
	}
	for _, o := range h.Objects {
		fromEarlierRun := o.isHook() && !h.ranNow(o) && h.hasLive(o)
		if fromEarlierRun && o.Live.Job.State == object.JobRunning && h.Now.Before(h.timesOut(o)) {
			h.earlier = o
		}
	}
	return h
}

func (h hookProgress) ended(o *Object, result object.JobState) bool {
	return h.ranNow(o) && o.Entry.Run.Result.State == result
}

func (h hookProgress) timesOut(o *Object) time.Time {
	return (&unstructured.Unstructured{Object: o.Live.Content()}).GetCreationTimestamp().Add(h.Timeout)
}

// hasLive reports whether the hook's object is there, is ours and is not being deleted.
func (h hookProgress) hasLive(o *Object) bool { return h.owns(o) && !o.Live.Terminating }

func (h hookProgress) isSpent(o *Object) bool {
	// A cache that lags may not show the hook yet, and nothing deletes it once its event has ended.
	mayBeThere := h.current == nil && o.Live == nil && o.Reading == nil && o.KindErr == nil && !o.namespaceGoing
	leftByThisRun := h.ranNow(o) && (h.hasLive(o) || mayBeThere) && !o.endedWith(Delete)
	if !leftByThisRun || isKept(candidateOf(o, spent)) {
		return false
	}
	switch policy := o.Rendered.Hook; {
	case h.current == nil:
		return policy.DeleteOnSuccess
	case !h.ended(h.current, object.JobFailed):
		return false
	case o == h.current:
		return policy.DeleteOnFailure
	default:
		// While the failed hook can be tried again, its account and settings stay.
		return policy.DeleteOnSuccess && (object.RunsToEnd(o.Ref) || h.failedForGood(h.current))
	}
}

// failedForGood reports whether a failed hook goes by its own policy. One that someone deletes runs again.
func (h hookProgress) failedForGood(o *Object) bool {
	return h.ended(o, object.JobFailed) && (o.Rendered.Hook.DeleteOnFailure || h.retired(o))
}

func (h hookProgress) decide(o *Object) Action {
	marking := h.decideMarks(o)
	neverCreated := !o.Entry.WasApplied() && !o.pending()
	gone := o.Live == nil && (o.CacheErr == nil || neverCreated)
	switch {
	case marking.Verb != Keep:
		return marking
	case o == h.spent && o.Live == nil:
		return Action{Verb: Read}
	case o == h.spent:
		return Action{Verb: Delete, Reason: HookEnded}
	case o != h.current && h.conflictOver(o) != nil:
		return fail(o, api.ReasonOwnershipConflict, h.conflictOver(o), StopsPruning)
	case o == h.current && h.earlier == nil:
		action := h.decideRun(o)
		action.Reason = HookDue
		return action
	case h.Hooks.Event == "" && gone:
		return Action{Verb: Forget, Reason: Gone}
	}
	return marking
}

func (h hookProgress) decideRun(o *Object) Action {
	mayBeRunning := h.ranNow(o) && o.unseen()
	switch {
	case h.failedForGood(o), h.ranNow(o) && o.Entry.Describes(o.Live) && !o.Live.Terminating:
		return Action{Verb: Keep}
	case o.KindErr != nil:
		return fail(o, api.ReasonApplyFailed, o.KindErr, StopsPruning)
	case o.Live == nil && !mayBeRunning:
		return Action{Verb: Create}
	case o.Reading == nil:
		return Action{Verb: Read}
	}
	adopted, _ := h.claim(o)
	conflict := h.conflictOver(o)
	mustBeNew := object.RunsToEnd(o.Ref) || o.Rendered.Hook.DeleteBeforeCreation
	switch {
	case conflict != nil:
		return fail(o, api.ReasonOwnershipConflict, conflict, StopsPruning)
	case o.Live.Terminating:
		return Action{Verb: Create, Hold: ForRemoval}
	case isStorage(o.Ref.ID()):
		return Action{Verb: Update, Adopted: adopted}
	case o.immutable == nil && (o.Ref.ID().Is("", "Secret") || !mustBeNew):
		// A crash between a delete and a create would lose a password that the chart keeps by lookup.
		return Action{Verb: Update}
	}
	return Action{Verb: Recreate}
}

// conflictOver says why a hook that has been read may not take the place of what was found.
func (h hookProgress) conflictOver(o *Object) error {
	if o.Rendered == nil || o.Reading == nil || o.Live == nil || h.Hooks.isDeletion() && o != h.current {
		return nil
	}
	adopted, conflict := h.claim(o)
	wouldReplace := !o.Live.Terminating && !isStorage(o.Ref.ID())
	if conflict == nil && wouldReplace && adopted && !o.Live.Marks().HelmHook {
		return errNoHook
	}
	return conflict
}

// HookWait is the hook that an event has come to.
type HookWait struct {
	Event string
	Ref   object.Ref
	// Started is set once it has been created. Failure is why it failed, if it has.
	Started bool
	Failure string
	// Final is set when only a change of inputs runs it again.
	Final bool
	// Earlier is a hook of an earlier run that it waits for, at the longest Until then.
	Earlier object.Ref
	Until   time.Time
	// Watched is set when a cache will tell that it has ended.
	Watched bool
}

// wait is nil once the event has ended.
func (h hookProgress) wait() *HookWait {
	o := h.current
	if o == nil {
		if o = h.spent; o == nil {
			return nil
		}
	}
	wait := &HookWait{Event: h.Hooks.Event, Ref: o.Ref, Started: h.ranNow(o), Final: h.failedForGood(o), Watched: o.CacheErr == nil}
	if h.ended(o, object.JobFailed) {
		wait.Failure = cmp.Or(o.Entry.Run.Result.Reason, "Failed")
	}
	if h.earlier != nil {
		wait.Earlier, wait.Until = h.earlier.Ref, h.timesOut(h.earlier)
	}
	return wait
}
