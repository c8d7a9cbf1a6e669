// Package preview works out what a change would do to an instance, and sums that up for a
// fleet. The controller's plans and "templet diff" both come from here, and from the one planner.
package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/redacttext"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

// Run is the verb of a hook.
const Run plan.Verb = "run"

// Subject is one instance, before and after a change.
type Subject struct {
	// Before is nil when the revision that the instance is on is not known.
	Before, After *engine.Evaluation
	Caches        engine.Caches
	// Past says how to read the random values. The preview fills in the rest.
	Past engine.Past
	// Read returns an object whose content the caches have dropped. It is nil if they drop none.
	Read func(object.Ref) (*object.Live, error)
	// Failing is set when the instance is failing already.
	Failing bool
	// PruneLimit is for a Template that has none.
	PruneLimit *intstr.IntOrString
}

// Preview is what the change does to the instance.
type Preview struct {
	Subject
	Objects []ObjectChange
	// Failure is set when the instance would fail.
	Failure *Failure
	// Unchanged is set when the inputs are the applied ones, and nothing was rendered.
	Unchanged bool

	snapshot *plan.Snapshot
	// ownValues is made for the first key that the template does not spell out.
	ownValues *redacttext.Index
	// applied is the render of the applied inputs.
	applied map[object.ID]object.Rendered
	// changes are those that were last described.
	changes []plan.Action
	// onlyOutdated is set by OfUnchanged.
	onlyOutdated bool
}

// ObjectChange is what happens to one object.
type ObjectChange struct {
	Verb plan.Verb
	Ref  object.Ref
	// Fields are the paths that change.
	Fields []string
	// Before and After are the object, or nil. They may hold values from Secrets.
	Before, After map[string]any
	// FromLive is set when Before is not a render, but was read from the cluster.
	FromLive bool
}

// Failure is why an instance would fail. Its message is redacted.
type Failure struct {
	Reason, Message string
	// Where is the part of the message that holds none of the instance's values.
	Where string
	// MayHeal is set when another try could end differently.
	MayHeal bool
}

// Of makes no request but through the subject. The error is object.ErrPending or render.ErrBusy, and asks for another try.
func Of(ctx context.Context, subject Subject) (*Preview, error) {
	p, after := &Preview{Subject: subject}, subject.After
	if before := subject.Before; before != nil && before.Through(ctx, engine.FindTemplate) && after.Through(ctx, engine.FindTemplate) {
		after.Template = after.Template.Succeeding(before.Template)
	}
	// A prune that is held is still to come, and the change may be what lets it go.
	if p.Unchanged = after.Through(ctx, engine.CheckBlockers) && isApplied(after) && after.Instance.Status.HeldPrune == nil; p.Unchanged {
		return p, nil
	}
	return p.complete(ctx)
}

// complete renders, and finds the changes or the failure.
func (p *Preview) complete(ctx context.Context) (*Preview, error) {
	after := p.After
	if after.Err == nil {
		if err := p.render(ctx); err != nil {
			return nil, err
		}
	}
	if mustWait(after.Err) {
		return nil, after.Err
	} else if after.Err != nil {
		p.Failure, p.snapshot = failureOf(after), nil
		p.Failure.Message = p.redact(p.Failure.Message)
		return p, nil
	}
	changes := plan.Changes(p.snapshot)
	if err := p.readUnrendered(changes); err != nil {
		p.Failure = &Failure{Reason: api.ReasonApplyFailed, Message: p.redact(err.Error()), MayHeal: true}
		return p, nil //nolint:nilerr // The plan reports it, and tries again.
	}
	p.describe(changes)
	return p, nil
}

// readUnrendered gets the content of each object that is updated, and whose applied render could not be repeated.
func (p *Preview) readUnrendered(changes []plan.Action) error {
	for _, change := range changes {
		o := change.Object
		_, repeated := p.applied[o.Ref.ID()]
		lacksContent := o.Rendered != nil && o.Live != nil && o.Live.ContentSize() == 0
		if repeated || !lacksContent || p.Read == nil {
			continue
		}
		live, err := p.Read(o.Ref)
		if err != nil {
			return fmt.Errorf("reading %s: %w", o.Ref, err)
		}
		o.Live = live
	}
	return nil
}

// Held returns the deletions that would wait for approval, or nil. The executor looks
// for the updates that are recreations, and for the claims that would go along.
func (p *Preview) Held(ctx context.Context, executor execute.Executor) *plan.HeldPrune {
	if p.snapshot == nil {
		return nil
	}
	inspected := p.snapshot.Copy()
	if slices.ContainsFunc(plan.Changes(inspected), plan.Action.AwaitsVerdict) {
		executor.DryRun(ctx, inspected)
	}
	executor.Inspect(ctx, inspected)
	return plan.Held(inspected)
}

// OfDeletion returns what deleting an instance does. Its Template is nil if that is gone.
func OfDeletion(instance *api.TemplateInstance, template *engine.Template, caches engine.Caches) *Preview {
	planning := engine.Planning{Instance: instance, Status: &instance.Status, Last: template, Caches: caches}
	p := &Preview{snapshot: planning.Observe(plan.DeletionGoal(instance), engine.ObserveOptions{})}
	for _, change := range plan.Changes(p.snapshot) {
		p.Objects = append(p.Objects, ObjectChange{Verb: change.Verb, Ref: change.Object.Ref})
	}
	return p
}

func mustWait(err error) bool {
	return errors.Is(err, object.ErrPending) || errors.Is(err, render.ErrBusy)
}

// isApplied reports whether an instance's objects were rendered from an evaluation's inputs.
func isApplied(e *engine.Evaluation) bool {
	status := &e.Instance.Status
	return status.InputsDigest == e.Inputs.Digest && engine.StillRead(status.LiveValues, e.Inputs.Outputs())
}

func failureOf(e *engine.Evaluation) *Failure {
	failure := &Failure{Reason: api.ReasonApplyFailed, Message: e.Redact(e.Err.Error()), Where: whereEvaluationFails(e)}
	problems, _ := errors.AsType[resolve.Problems](e.Err)
	unrenderable, final := errors.AsType[*render.Error](e.Err)
	_, invalidPolicy := errors.AsType[*marks.PolicyError](e.Err)
	_, kindRequired := errors.AsType[*engine.KindRequiredError](e.Err)
	switch {
	case kindRequired:
		failure.Reason = api.ReasonKindRequired
	case invalidPolicy:
		failure.Reason = api.ReasonInvalidDeletionPolicy
	case e.Failed(engine.FindTemplate):
		failure.Reason = api.ReasonTemplateNotFound
	case e.Failed(engine.AdmitNamespace):
		failure.Reason = api.ReasonNamespaceNotPermitted
	case len(problems) > 0:
		failure.Reason = problems[0].Reason
		failure.MayHeal = slices.ContainsFunc(problems, func(problem resolve.Problem) bool { return problem.Transient })
	case final && unrenderable.Limit:
		failure.Reason = api.ReasonRenderLimitExceeded
	case e.Failed(engine.RenderObjects):
		failure.Reason, failure.MayHeal = api.ReasonTemplateExecutionFailed, !final
	}
	return failure
}

// render renders the applied inputs first, so that the new ones go on from their random values.
func (p *Preview) render(ctx context.Context) error {
	after, before := p.After, p.Before
	if p.snapshot = p.planning().Observe(plan.CorrectMarks, engine.ObserveOptions{PruneLimit: p.PruneLimit}); p.snapshot.Pending() {
		return object.ErrPending
	}
	// A preview corrects no marks, and an object that awaits new ones would get no dry run.
	p.snapshot.ModeKnown = false
	past := p.Past
	past.Status, past.Snapshot = &after.Instance.Status, p.snapshot
	if p.onlyOutdated {
		past.Status = withLiveLookups(past.Status)
	}
	if before != nil && before.Through(ctx, engine.CheckBlockers) && isApplied(before) {
		if before.Past = new(past); before.Through(ctx, engine.RenderObjects) {
			p.applied, past.Before = byID(before.Objects), before
		}
	}
	if before != nil && mustWait(before.Err) {
		return before.Err
	}
	if after.Past = &past; !after.Through(ctx, engine.CheckPolicies) {
		return nil
	}
	err := p.planning().SetRender(p.snapshot, plan.Render{})
	if p.onlyOutdated {
		// The planner compares no object of a render that it takes for a repeat.
		p.snapshot.Render.ValuesChanged = true
	}
	return err
}

func (p *Preview) planning() engine.Planning {
	after := p.After
	return engine.Planning{Instance: after.Instance, Status: &after.Instance.Status, Evaluation: after, Last: after.Template, Caches: p.Caches}
}

func byID(objects []object.Rendered) map[object.ID]object.Rendered {
	distinct, _ := object.Distinct(objects, "")
	found := make(map[object.ID]object.Rendered, len(distinct))
	for _, rendered := range distinct {
		found[rendered.ID()] = rendered
	}
	return found
}
