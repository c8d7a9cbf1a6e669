package plan

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

var errNoHook = errors.New("a hook would replace it, but it is not this instance's and was not made by a hook: delete or rename it")

// hookTurn is how far the hooks of an event have come.
type hookTurn struct {
	*Snapshot
	// current is the first hook that has not succeeded, and spent the last one that its policy deletes now.
	current, spent *Object
	// earlier is a hook of an earlier run that is still running, and is given until its timeout.
	earlier *Object
}

func newHookTurn(p Plan) hookTurn {
	t := hookTurn{Snapshot: p.snapshot}
	if p.frozen {
		return t
	}
	if at := slices.IndexFunc(t.hooks, func(o *Object) bool { return !o.namespaceGoing && !t.ended(o, object.JobComplete) }); at >= 0 {
		t.current = t.hooks[at]
	}
	for _, o := range t.hooks {
		if t.isSpent(o) {
			t.spent = o
		}
	}
	if t.current == nil || t.Hooks.isDeletion() {
		return t
	}
	for _, o := range t.Objects {
		if o.isHook() && !t.ranNow(o) && t.owns(o) && !o.Live.Terminating && o.Live.Job.State == object.JobRunning && t.Now.Before(t.timesOut(o)) {
			t.earlier = o
		}
	}
	return t
}

func (t hookTurn) ended(o *Object, result object.JobState) bool {
	return t.ranNow(o) && o.Entry.Run.Result.State == result
}

func (t hookTurn) timesOut(o *Object) time.Time {
	return (&unstructured.Unstructured{Object: o.Live.Content()}).GetCreationTimestamp().Add(t.Timeout)
}

func (t hookTurn) isSpent(o *Object) bool {
	deleted := o.done != nil && o.done.Verb == Delete
	if deleted || !t.ranNow(o) || !t.owns(o) || o.Live.Terminating || o.Ref.ID().IsContainer() || marks.Kept(o.Live.Marks(), o.Entry.Adopted) {
		return false
	}
	switch policy := o.Rendered.Hook; {
	case t.current == nil:
		return policy.DeleteOnSuccess
	case !t.ended(t.current, object.JobFailed):
		return false
	case o == t.current:
		return policy.DeleteOnFailure
	default:
		// While the failed hook can be tried again, its account and settings stay.
		return policy.DeleteOnSuccess && (object.RunsToEnd(o.Ref) || t.failedForGood(t.current))
	}
}

// failedForGood reports whether a failed hook goes by its own policy. One that someone deletes runs again.
func (t hookTurn) failedForGood(o *Object) bool {
	return t.ended(o, object.JobFailed) && (o.Rendered.Hook.DeleteOnFailure || t.retired(o))
}

func (t hookTurn) decide(o *Object) Action {
	marking := t.decideMarks(o)
	switch {
	case marking.Verb != Keep:
		return marking
	case o == t.spent:
		return Action{Verb: Delete, Reason: HookEnded}
	case o == t.current && t.earlier == nil:
		action := t.decideRun(o)
		action.Reason = HookDue
		return action
	case t.Hooks.Event == "" && o.Live == nil && (o.CacheErr == nil || o.Entry.UID == "" && !o.pending()):
		return Action{Verb: Forget, Reason: Gone}
	}
	return marking
}

func (t hookTurn) decideRun(o *Object) Action {
	unwatched := o.Live == nil && o.CacheErr != nil && o.Reading == nil
	switch {
	case t.failedForGood(o), t.ranNow(o) && o.Entry.Describes(o.Live) && !o.Live.Terminating:
		return Action{Verb: Keep}
	case o.KindErr != nil:
		return fail(o, api.ReasonApplyFailed, o.KindErr, StopsPruning)
	case o.Live == nil && (!unwatched || !t.ranNow(o)):
		return Action{Verb: Create}
	case o.Reading == nil:
		return Action{Verb: Read}
	}
	adopted, conflict := t.claim(o)
	switch {
	case conflict != nil:
		return fail(o, api.ReasonOwnershipConflict, conflict, StopsPruning)
	case o.Live.Terminating:
		return Action{Verb: Create, Hold: ForRemoval}
	case holdsData(o.Ref.ID()):
		return Action{Verb: Update, Adopted: adopted}
	case adopted && !o.Live.Marks().HelmHook:
		return fail(o, api.ReasonOwnershipConflict, errNoHook, StopsPruning)
	case o.immutable == nil && (o.Ref.ID().Is("", "Secret") || !object.RunsToEnd(o.Ref) && !o.Rendered.Hook.DeleteBeforeCreation):
		// A crash between a delete and a create would lose a password that the chart keeps by lookup.
		return Action{Verb: Update}
	}
	return Action{Verb: Recreate}
}

// holdForHooks puts the hooks of an event before, or after, everything else.
func (p *Plan) holdForHooks() {
	run := p.snapshot.Hooks
	if run.Event == "" || p.frozen {
		return
	}
	starts := func(a Action) bool { return a.Reason == HookDue }
	if run.Event == object.PostDelete {
		if p.has(func(a Action) bool { return p.leaves(a.Object) && a.Verb != Forget }) {
			p.hold(ForFinalizers, starts)
		}
		return
	}
	follows := func(o *Object) bool { return run.precedesApply() && !p.snapshot.precedesHooks(o) }
	p.hold(ForStep, func(a Action) bool { return p.leaves(a.Object) || a.Reason == Changed && follows(a.Object) })
	if run.isDeletion() || !p.has(func(a Action) bool { return a.isDue() && starts(a) }) {
		return
	}
	// As in Helm, nothing is started for objects that belong to someone else.
	if p.has(func(a Action) bool { return a.Verb == Fail && a.Failure.Reason == api.ReasonOwnershipConflict }) {
		p.hold(ForFailure, starts)
	}
	if p.gate = p.unready(func(o *Object, health verdict.Verdict) bool { return follows(o) || health.AwaitsConsumer }); len(p.gate) > 0 {
		p.hold(ForStep, starts)
	}
}

// precedesHooks reports whether an ordinary object is applied before the first hook, which may need it.
func (s *Snapshot) precedesHooks(o *Object) bool {
	return o.Rendered != nil && (o.Rendered.FromChartCRDs || slices.Contains(s.Render.StandIns, o.Ref.ID()))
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
func (t hookTurn) wait() *HookWait {
	o := t.current
	if o == nil {
		if o = t.spent; o == nil {
			return nil
		}
	}
	wait := &HookWait{Event: t.Hooks.Event, Ref: o.Ref, Started: t.ranNow(o), Final: t.failedForGood(o), Watched: o.CacheErr == nil}
	if t.ended(o, object.JobFailed) {
		wait.Failure = cmp.Or(o.Entry.Run.Result.Reason, "Failed")
	}
	if t.earlier != nil {
		wait.Earlier, wait.Until = t.earlier.Ref, t.timesOut(t.earlier)
	}
	return wait
}
