package instance

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/instance/records"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/controller/instance/writer"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// The new side of a conversion copies the giver's Secrets, moves the marks, and then stores the giver's status
// as its own. Until that one write it owns nothing, and any step can be repeated, by itself or by another
// instance in its place. Only afterwards does it remove what the giver has left.

// takeOver reports whether the instance has nothing to wait for, and the pass goes on as usual.
func (p *pass) takeOver() (goOn bool) {
	if engine.HasPast(&p.status) {
		return true
	}
	giver, err := p.ownHandOver()
	from, waits := engine.ConvertsFrom(p.instance)
	if err == nil && giver == nil && waits {
		giver, err = p.awaitGiver(from)
	}
	if err == nil && giver != nil {
		err = p.takeOverFrom(giver)
	}
	switch {
	case errors.Is(err, writer.ErrOutdated), isPending(err):
		p.stop(err)
	case err != nil:
		p.found.Awaiting = &report.Awaiting{Reason: api.ReasonTakeOverFailed, Message: "nothing has been taken over: " + err.Error(), Retry: true}
	}
	return err == nil && giver == nil && p.found.Awaiting == nil
}

// ownHandOver lets an instance that is made again with its annotation call off a conversion.
func (p *pass) ownHandOver() (*api.TemplateInstance, error) {
	to, converts := engine.ConvertsTo(p.instance)
	if heir := p.world.Instance(to); !converts || heir != nil && heir.Status.Conversion != nil && heir.Status.Conversion.Pending {
		return nil, nil
	}
	return p.world.records.HandOverOf(p.ctx, p.key)
}

// awaitGiver returns the instance that has handed over, or else notes what there is to wait for.
func (p *pass) awaitGiver(from object.Key) (*api.TemplateInstance, error) {
	other, consent := engine.KindName(from)+" "+from.Name, api.AnnotationConvertTo+"="+engine.KindName(p.key)
	await := func(retry bool, format string, args ...any) {
		p.found.Awaiting = &report.Awaiting{Reason: api.ReasonAwaitingHandOver, Message: fmt.Sprintf(format, args...), Retry: retry}
	}
	if present := p.world.Instance(from); present != nil && from != p.key {
		if to, _ := engine.ConvertsTo(present); to == p.key && engine.HasPast(&present.Status) {
			return nil, p.rehearse(present, other)
		} else if to == p.key {
			await(false, "%s has applied nothing, so there is nothing to take over: delete it, and remove the annotation %s here", other, api.AnnotationConvertFrom)
		} else {
			await(false, "waiting for %s to get the annotation %s; do not delete it before", other, consent)
		}
		return nil, nil
	}
	if p.world.InstanceKinds().MayHide(from) {
		await(true, "waiting until the objects of the kind %s can be listed", from.Kind)
		return nil, nil
	}
	giver, err := p.world.records.HandOverOf(p.ctx, from)
	if err != nil {
		return nil, err
	}
	if giver != nil {
		if to, _ := engine.ConvertsTo(giver); to == p.key || from == p.key {
			return giver, nil
		}
		await(false, "%s has handed over to %s: to change that, create it again with the annotation %s, and delete it",
			other, giver.Annotations[api.AnnotationConvertTo], consent)
	} else if !slices.Contains(p.instance.Finalizers, api.FinalizerInstance) {
		// With the finalizer it took over long ago, and a restore has lost its status. No watch tells of a record that a restore brings.
		await(time.Since(p.instance.CreationTimestamp.Time) < ownapi.SlowRestore,
			"there is no %s, and none has handed over; to start as a new instance, remove the annotation %s", other, api.AnnotationConvertFrom)
	}
	return nil, nil
}

// succession is the instance as it would be after taking over.
type succession struct {
	heir       *api.TemplateInstance
	following  following
	evaluation *engine.Evaluation
	// world has the giver's records.
	world *world
}

// succeed fails unless the instance could go on from the giver. Its owner may well delete one that fails, which must not cost the objects.
func (p *pass) succeed(giver *api.TemplateInstance) (s succession, err error) {
	current := p.found.following.current
	if current == nil {
		return s, fmt.Errorf("%s %s not found", api.KindTemplate, engine.TemplateKey(p.instance))
	}
	s.heir = current.Inherit(p.instance, giver)
	if s.following = p.reconciler.follow(s.heir); isPending(s.following.unknown) {
		return s, s.following.unknown
	}
	s.world = p.reconciler.newWorld(p.ctx, p.key, p.state, p.state.inputs, s.heir, &s.heir.Status, &memory{})
	s.world.template, s.world.records = s.following.template, p.recordsOf(giver)
	s.evaluation = s.world.evaluate()
	s.evaluation.Past = &engine.Past{Status: &s.heir.Status, Records: s.world.records}
	last := engine.ResolveParameters
	if holdOf(s.heir, s.following) != report.NotHeld {
		last = engine.AdmitNamespace
	}
	s.evaluation.Through(p.ctx, last)
	return s, s.evaluation.Err
}

func (p *pass) recordsOf(giver *api.TemplateInstance) *records.Store {
	return records.Open(p.reconciler.config.ApplyClient, p.reconciler.config.Namespace, giver, &giver.Status, p.state.inputs, &engine.Generated{})
}

// rehearse says what would follow the giver's deletion, while there is still time to correct the spec.
func (p *pass) rehearse(giver *api.TemplateInstance, other string) error {
	s, err := p.succeed(giver)
	if err != nil {
		return err
	}
	// The command cannot tell for a caller who may not read the Template.
	if err := s.following.template.CheckSecretName(p.instance, giver); err != nil {
		return err
	}
	p.found.Awaiting = &report.Awaiting{Reason: api.ReasonReadyToTakeOver, Message: "waiting for " + other + " to be deleted, which will leave its objects to this one"}
	if s.changesInputs() {
		p.found.Awaiting.Reason = api.ReasonInputsDiffer
		p.found.Awaiting.Message += "; this one's Template, parameters, labels or annotations are not those that it has applied, " +
			"so a change follows that may replace objects and run Jobs and hooks"
	}
	return nil
}

func (s succession) changesInputs() bool {
	if inputs := s.evaluation.Inputs; inputs != nil {
		return inputs.Digest != s.heir.Status.InputsDigest
	}
	// A suspended instance would apply another spec when it resumes.
	return s.heir.Spec.Suspend && engine.SpecOf(s.heir, s.following.template).Instance != engine.AppliedSpecIn(&s.heir.Status).Instance
}

func (p *pass) takeOverFrom(giver *api.TemplateInstance) error {
	s, err := p.succeed(giver)
	if err != nil {
		return err
	}
	if err := s.world.records.CopyTo(p.ctx, p.world.records); err != nil {
		return err
	}
	if moved, err := p.moveMarks(s, giver); err != nil || !moved {
		return err
	}
	if err := p.setFinalizer(true); err != nil {
		return err
	}
	update := writer.Update{UID: p.instance.UID, Basis: p.status.RenderedResources, Status: &s.heir.Status, Inherited: true}
	if p.restartAfter(p.state.writer.Store(p.ctx, update)) {
		p.announce(corev1.EventTypeNormal, "Converted", "Took over from "+s.heir.Status.Conversion.From+" "+giver.Name)
	}
	return nil
}

// moveMarks reports whether the caches show that all have moved. A plan that saw the old ones might prune an object that only a lookup keeps.
func (p *pass) moveMarks(s succession, giver *api.TemplateInstance) (moved bool, err error) {
	planning := engine.Planning{Instance: s.heir, Status: &s.heir.Status, Evaluation: s.evaluation, Last: s.following.template, Caches: s.world}
	snapshot := planning.Observe(plan.CorrectMarks, engine.ObserveOptions{})
	if snapshot.Pending() {
		return false, object.ErrPending
	}
	to, _ := engine.ConvertsTo(giver)
	snapshot.TakeOver(object.KeyOf(giver), to)
	moved = !snapshot.ShowsGiversMarks()
	last, err := p.executor.Run(p.ctx, snapshot)
	outcome := last.Outcome()
	if failures := slices.Concat(outcome.Unapplied, outcome.Unmarked); err == nil && len(failures) > 0 {
		err = report.FirstOf(failures, s.heir)
	}
	if err == nil && !moved {
		// The watch of the objects usually comes first.
		p.found.Pause = inASecond
	}
	return moved, err
}

// endTakeOver removes what the giver has left, and reports whether the pass goes on.
func (p *pass) endTakeOver() (goOn bool) {
	conversion := p.status.Conversion
	if conversion == nil || !conversion.Pending {
		return true
	}
	// A crash between the finalizer and the status has made the instance look like a restored one.
	p.memory.arrivedUsed = p.status.Restored
	from := engine.Namesake(p.key, conversion.From)
	giver, err := p.world.records.HandOverOf(p.ctx, from)
	// An instance that has been made again under the old key may be using the Secrets.
	if inUse := from != p.key && p.world.Instance(from) != nil; giver != nil && inUse {
		err = p.recordsOf(giver).ForgetHandOver(p.ctx)
	} else if giver != nil {
		err = p.recordsOf(giver).EndHandOver(p.ctx, p.world.records)
	}
	if err != nil {
		p.stop(fmt.Errorf("removing what %s %s has left: %w", conversion.From, from.Name, err))
		return false
	}
	status := p.status
	status.Conversion = new(*conversion)
	status.Conversion.Pending = false
	p.restartAfter(p.store(status))
	return false
}
