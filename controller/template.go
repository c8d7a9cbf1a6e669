package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply"
	"github.com/templet-io/templet/internal/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// validation is one pass over one Template. No instance waits for its result.
type validation struct {
	*controller
	ctx        context.Context
	key        key
	template   *engine.Template
	state      *templateState
	status     api.TemplateStatus
	conditions conditions
	next       next
}

func (c *controller) syncTemplate(ctx context.Context, k key) next {
	state := c.templateStates.of(k, func() bool { return c.templates.Get(k) != nil })
	template := c.templates.Get(k)
	if state == nil || template == nil {
		return next{}
	}
	v := &validation{controller: c, ctx: ctx, key: k, template: template, state: state, status: *template.Status.DeepCopy()}
	v.conditions = conditions{list: &v.status.Conditions, generation: template.Generation}
	state.inputs.Begin()
	err := v.run()
	switch {
	case err == nil:
		state.inputs.End()
	case errors.Is(err, object.ErrPending), apierrors.IsNotFound(err):
	case errors.Is(err, render.ErrBusy):
		v.next.notAfter(busyRetry)
	case !apierrors.IsConflict(err) && ctx.Err() == nil:
		klog.ErrorS(err, "Could not update a Template", "template", k)
		fallthrough
	default:
		v.next.retry = true
	}
	return v.next
}

func (v *validation) run() error {
	users, err := v.blockingUsers()
	if err != nil {
		return err
	}
	deleting := v.template.DeletionTimestamp != nil
	if !deleting || users == 0 {
		answer, err := v.setFinalizer(v.ctx, api.ResourceTemplates, &v.template.ObjectMeta, api.FinalizerTemplate, !deleting)
		if err != nil || deleting {
			return err
		}
		if answer != nil {
			validated := *v.template
			validated.Template = decode[api.Template](answer)
			v.template = &validated
			v.templates.Wrote(answer)
		}
	}
	if deleting {
		v.conditions.fail(api.ConditionDeleting, api.ReasonDeletionBlocked, fmt.Sprintf("%d TemplateInstance(s) still use this Template", users))
	}
	if err := errors.Join(v.validate(), v.reportEnforcement()); err != nil {
		return err
	}
	return v.store()
}

// blockingUsers counts the instances that hold up a deletion: those that may use the Template.
func (v *validation) blockingUsers() (count int, err error) {
	if v.template.DeletionTimestamp == nil {
		return 0, nil
	}
	for _, k := range v.users.of(v.key) {
		instance := v.instances.Get(k)
		if instance == nil || instance.DeletionTimestamp != nil {
			continue
		}
		refusal, err := checkNamespace(v.template, k.Namespace, v.state.inputs)
		if err != nil {
			return 0, err
		}
		if refusal == nil {
			count++
		}
	}
	return count, nil
}

func (v *validation) validate() error {
	v.status.ObservedGeneration, v.status.Phase = v.template.Generation, api.PhaseValid
	if problems := v.template.ParameterFaults; len(problems) > 0 {
		v.conditions.fail(api.ConditionParametersValid, api.ReasonInvalidParameter, problems.Error())
	} else {
		v.conditions.pass(api.ConditionParametersValid, api.ReasonAllParametersResolved, "")
	}
	if v.template.Spec.Helm == nil {
		v.conditions.remove(api.ConditionSourceAccessible)
	}
	if len(v.template.Faults) > 0 {
		v.reportFaults()
		return nil
	}
	if reachable, err := v.checkChart(); !reachable {
		return err
	}
	return v.dryRun()
}

func (v *validation) reportFaults() {
	var messages []string
	for _, fault := range v.template.Faults {
		messages = append(messages, fault.Message)
	}
	v.reject(api.PhaseInvalid, strings.Join(messages, "; "))
	v.conditions.fail(api.ConditionDryRunRendered, api.ReasonValidationFailed, "the spec is invalid")
	if v.template.Spec.Helm != nil {
		v.conditions.fail(api.ConditionSourceAccessible, api.ReasonValidationFailed, "the spec is invalid")
	}
}

func (v *validation) reject(phase, message string) {
	v.status.Phase = phase
	v.conditions.fail(api.ConditionValid, api.ReasonValidationFailed, message)
}

func (v *validation) job(inputs *engine.Inputs) renderJob {
	return renderJob{
		template: v.template, inputs: inputs, memory: &v.state.renders,
		subscription: v.state.inputs, waiter: "template " + v.key.String(), wake: func() { v.templateQueue.Add(v.key) },
	}
}

func (v *validation) checkChart() (reachable bool, err error) {
	if v.template.Spec.Helm == nil {
		return true, nil
	}
	_, err = v.pullChart(v.job(nil))
	if errors.Is(err, object.ErrPending) {
		return false, err
	}
	if err == nil {
		v.conditions.pass(api.ConditionSourceAccessible, api.ReasonRepositoryReachable, "")
		return true, nil
	}
	_, final := errors.AsType[*render.Error](err)
	v.next.retry = !final
	v.reject(api.PhaseError, err.Error())
	v.conditions.fail(api.ConditionSourceAccessible, api.ReasonRepositoryUnreachable, err.Error())
	v.conditions.fail(api.ConditionDryRunRendered, api.ReasonValidationFailed, "the chart cannot be pulled")
	return false, nil
}

func (v *validation) dryRun() error {
	inputs := v.template.DryRun()
	if inputs == nil {
		v.skipDryRun("some parameters get their values from an instance")
		return nil
	}
	failure, err := v.tryDefaults(inputs)
	switch {
	case err != nil:
		return err
	case failure == nil:
		v.conditions.pass(api.ConditionValid, api.ReasonValidationSucceeded, "")
		v.conditions.pass(api.ConditionDryRunRendered, api.ReasonRenderSucceeded, "")
	case v.template.NeedsInstance(failure):
		v.skipDryRun("it needs an instance's labels or annotations: " + failure.Error())
	default:
		phase := api.PhaseInvalid
		if v.template.Spec.Helm != nil {
			phase, v.next.retry = api.PhaseError, true
		}
		v.reject(phase, failure.Error())
		v.conditions.fail(api.ConditionDryRunRendered, api.ReasonRenderFailed, failure.Error())
	}
	return nil
}

func (v *validation) skipDryRun(why string) {
	v.conditions.pass(api.ConditionValid, api.ReasonValidationSucceeded, "")
	v.conditions.fail(api.ConditionDryRunRendered, api.ReasonDryRunSkipped, why)
}

// tryDefaults returns the Template's own failure, or why it could not be tried.
func (v *validation) tryDefaults(inputs *engine.Inputs) (failure, err error) {
	if v.state.passed == inputs.Digest {
		return nil, nil
	}
	result, err := v.renderInputs(v.ctx, v.job(inputs))
	if _, final := errors.AsType[*render.Error](err); final {
		return err, nil
	}
	if err != nil {
		return nil, err
	}
	objects, failure := engine.Place(result.Objects, engine.Placement{
		Namespace: v.key.Namespace, ClusterScoped: func(schema.GroupVersionKind) bool { return false },
	})
	if failure == nil {
		failure = apply.CheckPolicies(objects)
	}
	if failure == nil {
		v.state.passed, v.state.renders = inputs.Digest, renderMemory{}
	}
	return failure, nil
}

func (v *validation) store() error {
	if equality.Semantic.DeepEqual(v.template.Status, v.status) {
		return nil
	}
	templates := v.clients.apply.Resource(ownResource(api.ResourceTemplates)).Namespace(v.key.Namespace)
	answer, err := updateStatus(v.ctx, templates, api.KindTemplate, v.template.ObjectMeta, &v.status)
	if err != nil {
		return err
	}
	v.templates.Wrote(answer)
	v.announceFailures(api.KindTemplate, &v.template.ObjectMeta, v.template.Status.Conditions, v.status.Conditions,
		api.ConditionValid, api.ConditionEnforcementActive, api.ConditionDeleting)
	return nil
}
