package controller

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply"
	"github.com/templet-io/templet/internal/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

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
