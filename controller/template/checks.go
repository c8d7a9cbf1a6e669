package template

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/strict"
	"github.com/templet-io/templet/controller/renders"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/charts"
	"github.com/templet-io/templet/resolve"
)

func (v *validation) validate() error {
	v.status.ObservedGeneration, v.status.Phase, v.status.SyncMode = v.template.Generation, api.PhaseValid, v.template.SyncMode()
	withValues, problems, err := v.checkParameters()
	if err != nil {
		return err
	}
	if v.template.Spec.Helm == nil {
		v.conditions.Remove(api.ConditionSourceAccessible)
	}
	if len(v.template.Faults) > 0 {
		v.reportFaults()
		return nil
	}
	if reachable, err := v.checkChart(); !reachable {
		return err
	}
	if len(problems) > 0 {
		v.reject(api.PhaseError, problems.Error())
		v.conditions.Fail(api.ConditionDryRunRendered, api.ReasonValidationFailed, "a parameter's source gives no value")
		return nil
	}
	return v.dryRun(withValues)
}

// checkParameters returns the Template with the platform's values, unless there are problems.
func (v *validation) checkParameters() (withValues *engine.Template, problems resolve.Problems, pending error) {
	if problems = v.template.ParameterFaults; len(problems) == 0 {
		sources := v.state.inputs.Sources(v.ctx, "", nil)
		var err error
		if withValues, err = v.template.WithPlatformValues(v.config.TrustedNamespaces, sources); err != nil && !errors.As(err, &problems) {
			return nil, nil, err
		}
		v.next.Retry = v.next.Retry || sources.Unwatched != nil || problems.MayHeal()
	}
	if len(problems) > 0 {
		v.conditions.Fail(api.ConditionParametersValid, problems[0].Reason, problems.Error())
	} else {
		v.conditions.Pass(api.ConditionParametersValid, api.ReasonAllParametersResolved, "")
	}
	return withValues, problems, nil
}

func (v *validation) reportFaults() {
	var messages []string
	for _, fault := range v.template.Faults {
		messages = append(messages, fault.Message)
	}
	v.reject(api.PhaseInvalid, strings.Join(messages, "; "))
	v.conditions.Fail(api.ConditionDryRunRendered, api.ReasonValidationFailed, "the spec is invalid")
	if v.template.Spec.Helm != nil {
		v.conditions.Fail(api.ConditionSourceAccessible, api.ReasonValidationFailed, "the spec is invalid")
	}
}

func (v *validation) reject(phase, message string) {
	v.status.Phase = phase
	v.conditions.Fail(api.ConditionValid, api.ReasonValidationFailed, message)
}

func (v *validation) asker() renders.Asker {
	return renders.Asker{
		Name: "template " + v.key.String(), LastFailure: &v.state.lastFailure,
		Subscription: v.state.inputs, Wake: func() { v.config.Wake(v.key, 0) },
	}
}

func (v *validation) checkChart() (reachable bool, err error) {
	if v.template.Spec.Helm == nil {
		return true, nil
	}
	_, err = v.template.PullChart(v.ctx, v.config.Renderer.Source(v.asker()))
	if errors.Is(err, object.ErrPending) {
		return false, err
	}
	if err == nil {
		v.conditions.Pass(api.ConditionSourceAccessible, api.ReasonRepositoryReachable, "")
		return true, nil
	}
	_, final := errors.AsType[*render.Error](err)
	v.next.Retry = v.next.Retry || !final
	v.reject(api.PhaseError, err.Error())
	v.conditions.Fail(api.ConditionSourceAccessible, api.ReasonRepositoryUnreachable, err.Error())
	v.conditions.Fail(api.ConditionDryRunRendered, api.ReasonValidationFailed, "the chart cannot be pulled")
	return false, nil
}

func (v *validation) dryRun(withValues *engine.Template) error {
	evaluation := withValues.DryRun(dryRunRenderer{v})
	if evaluation == nil {
		v.skipDryRun("some parameters get their values from an instance")
		return nil
	}
	failure, err := v.tryDefaults(evaluation)
	switch {
	case err != nil:
		return err
	case failure == nil:
		v.conditions.Pass(api.ConditionValid, api.ReasonValidationSucceeded, "")
		v.conditions.Pass(api.ConditionDryRunRendered, api.ReasonRenderSucceeded, "")
	case evaluation.NeedsInstance(failure) != "":
		v.skipDryRun("it needs " + evaluation.NeedsInstance(failure) + ": " + failure.Error())
	default:
		phase := api.PhaseInvalid
		if v.template.ChartMayBeAtFault(failure) {
			phase, v.next.Retry = api.PhaseError, true
		}
		v.reject(phase, failure.Error())
		v.conditions.Fail(api.ConditionDryRunRendered, api.ReasonRenderFailed, failure.Error())
	}
	return nil
}

func (v *validation) skipDryRun(why string) {
	v.conditions.Pass(api.ConditionValid, api.ReasonValidationSucceeded, "")
	v.conditions.Fail(api.ConditionDryRunRendered, api.ReasonDryRunSkipped, why)
}

// tryDefaults returns the Template's own failure, or why it could not be tried.
func (v *validation) tryDefaults(evaluation *engine.Evaluation) (failure, err error) {
	if v.state.passed == evaluation.Inputs.Identity() || evaluation.Through(v.ctx, engine.CheckPolicies) {
		v.state.passed = evaluation.Inputs.Identity()
		return nil, nil
	}
	_, final := errors.AsType[*render.Error](evaluation.Err)
	if !final && !errors.Is(evaluation.Err, charts.ErrSchema) && evaluation.Failed(engine.RenderObjects) {
		return nil, evaluation.Err
	}
	return evaluation.Err, nil
}

// dryRunRenderer asks the cluster about no kind, since nothing is applied.
type dryRunRenderer struct{ validation *validation }

func (d dryRunRenderer) Render(ctx context.Context, inputs *engine.Inputs) (render.Result, error) {
	return d.validation.config.Renderer.Render(ctx, inputs, d.validation.asker())
}

func (dryRunRenderer) ClusterScoped(schema.GroupVersionKind) bool { return false }

func (dryRunRenderer) Instance(object.Key) *api.TemplateInstance { return nil }

func (dryRunRenderer) InstanceKinds() object.InstanceKinds { return nil }

// reportEnforcement is pending until the policy for this generation is in force.
func (v *validation) reportEnforcement() error {
	if v.template.Spec.Sync.Mode != api.SyncStrict {
		v.conditions.Remove(api.ConditionEnforcementActive)
		return nil
	}
	switch lag, err := v.config.Enforcer.Verdict(v.key, v.template.Generation); {
	case errors.Is(err, object.ErrPending):
		return err
	case err != nil:
		v.conditions.Fail(api.ConditionEnforcementActive, api.ReasonWebhookInactive, err.Error())
	case lag > 0:
		v.next.NotAfter(lag)
		return object.ErrPending
	default:
		v.conditions.Pass(api.ConditionEnforcementActive, api.ReasonWebhookActive, "enforced by ValidatingAdmissionPolicy "+strict.PolicyName)
	}
	return nil
}
