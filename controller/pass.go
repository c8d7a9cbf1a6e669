package controller

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply"
	"github.com/templet-io/templet/internal/engine"
	"github.com/templet-io/templet/internal/object"
)

// pass is one run of the apply path over one instance. Each step sets its own
// condition, and returns whether the next may follow.
type pass struct {
	*controller
	ctx      context.Context
	key      key
	instance *api.TemplateInstance
	state    *instanceState
	memory   *applyMemory
	session  *apply.Session

	template *engine.Template
	inputs   *engine.Inputs
	objects  []object.Rendered

	// status is a copy. The pass replaces its fields, and changes none in place but the conditions.
	status     api.InstanceStatus
	conditions conditions
	// stored is the inventory as the server has it.
	stored []api.RenderedResource
	// trouble fails Ready although every step has passed.
	trouble *metav1.Condition
	// waiting is set when there is nothing to report until a cache, a chart or a turn comes.
	waiting bool
	next    next
}

func (c *controller) syncInstance(ctx context.Context, k key) next {
	state, instance := c.instanceState(k), c.instances.Get(k)
	if state == nil || instance == nil {
		return next{}
	}
	p := c.newPass(ctx, k, state, instance)
	state.rendered.Begin()
	state.inputs.Begin()
	p.runSafely()
	if p.waiting {
		return p.next
	}
	for _, entry := range p.status.RenderedResources {
		_, _ = state.rendered.Rendered(object.RefOf(entry))
	}
	p.conclude()
	if p.store(p.status) == nil {
		state.rendered.End()
	}
	state.inputs.End()
	return p.next
}

func (p *pass) run() {
	if p.instance.DeletionTimestamp != nil {
		p.finalize()
		return
	}
	permitted := p.findTemplate() && p.checkNamespace()
	p.retouch(permitted)
	if !permitted || p.hold() || !p.resolve() || p.isSettled() {
		return
	}
	if p.render() {
		p.sync()
	}
}

func (c *controller) newPass(ctx context.Context, k key, state *instanceState, instance *api.TemplateInstance) *pass {
	p := &pass{
		controller: c, ctx: ctx, key: k, instance: instance, state: state, memory: state.memoryOf(instance.UID),
		status: instance.Status, stored: instance.Status.RenderedResources,
		session: &apply.Session{
			Client:   c.clients.apply,
			Cluster:  cluster{Subscription: state.rendered, inputs: state.inputs, controller: c},
			Instance: instance,
			Tenant:   engine.IsTenant(c.options.TrustedNamespaces, instance.Namespace),
		},
	}
	for _, text := range instance.Status.IgnoredFields {
		path, _ := apply.ParsePath(text)
		p.session.WasIgnored = append(p.session.WasIgnored, path...)
	}
	p.status.Conditions = slices.Clone(p.status.Conditions)
	p.conditions = conditions{list: &p.status.Conditions, generation: instance.Generation}
	return p
}

func (p *pass) runSafely() {
	defer func() {
		if recover() != nil {
			p.applyQueue.notePanic(p.key)
			p.conditions.fail(api.ConditionApplied, api.ReasonApplyFailed, "internal error; the controller's log has the stack")
			p.waiting, p.next.retry = false, true
		}
	}()
	p.run()
}

// wait ends the pass without a report if err is only a cache that has not synced.
func (p *pass) wait(err error) bool {
	p.waiting = p.waiting || errors.Is(err, object.ErrPending)
	return errors.Is(err, object.ErrPending)
}

// conclude derives Ready and the phase from the steps.
func (p *pass) conclude() {
	p.status.ObservedGeneration = p.instance.Generation
	failure, failed := p.conditions.firstFailure()
	if p.trouble != nil && (!failed || p.instance.DeletionTimestamp != nil) {
		failure, failed = *p.trouble, true
	}
	switch {
	case failed:
		p.status.Phase = api.PhaseFailed
		p.conditions.fail(api.ConditionReady, failure.Reason, failure.Message)
	case p.status.FirstAppliedAt == nil && p.conditions.get(api.ConditionApplied).Type == "":
		p.status.Phase = ""
		p.conditions.set(api.ConditionReady, metav1.ConditionUnknown, api.ReasonSuspended, "suspended before anything was applied")
	default:
		p.status.Phase = api.PhaseReady
		p.conditions.pass(api.ConditionReady, api.ReasonReconciled, "")
	}
}

func (p *pass) store(status api.InstanceStatus) error {
	status.TrackedGVKs = trackedKinds(status.RenderedResources)
	err := p.writeStatus(p.ctx, p.clients.apply, p.key, p.state, &report{uid: p.instance.UID, basis: p.stored, status: &status})
	if err != nil {
		p.retryAfter(err, "Could not write status")
		return err
	}
	p.stored = status.RenderedResources
	return nil
}

func (p *pass) retryAfter(err error, message string) {
	p.next.retry = true
	if !errors.Is(err, errOutdated) && !apierrors.IsNotFound(err) && p.ctx.Err() == nil {
		klog.ErrorS(errors.New(p.redact(err.Error())), message, "instance", p.key)
	}
}

func (p *pass) redact(text string) string {
	if p.inputs == nil {
		return text
	}
	return p.inputs.Redactor.Text(text)
}

func trackedKinds(inventory []api.RenderedResource) (kinds []string) {
	for i, entry := range inventory {
		if i == 0 || entry.Kind != inventory[i-1].Kind || entry.APIVersion != inventory[i-1].APIVersion {
			kind := object.RefOf(entry).GVK()
			kinds = append(kinds, kind.Group+"/"+kind.Version+"/"+kind.Kind)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}
