package controller

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/resolve"
)

// pollSources is how often a source that cannot be watched is read again.
const pollSources = 15 * time.Second

func (p *pass) findTemplate() bool {
	k := templateKey(p.instance)
	if p.template = p.templates.Get(k); p.template == nil {
		p.conditions.fail(api.ConditionTemplateResolved, api.ReasonTemplateNotFound, fmt.Sprintf("Template %s not found", k))
		return false
	}
	p.conditions.pass(api.ConditionTemplateResolved, api.ReasonSuccess, "")
	return true
}

func (p *pass) checkNamespace() bool {
	refusal, err := checkNamespace(p.template, p.instance.Namespace, p.state.inputs)
	if p.wait(err) {
		return false
	}
	if err != nil {
		refusal = fmt.Errorf("the labels of namespace %q cannot be read: %w", p.instance.Namespace, err)
	}
	if refusal != nil {
		p.conditions.fail(api.ConditionTargetNamespaceAllowed, api.ReasonNamespaceNotPermitted, refusal.Error())
		return false
	}
	p.conditions.pass(api.ConditionTargetNamespaceAllowed, api.ReasonSuccess, "")
	p.status.ResolvedTemplateRef = &api.ResolvedTemplate{Name: p.template.Name, Namespace: p.template.Namespace, Generation: p.template.Generation}
	p.session.Ignored, p.session.StrictMark = p.template.Ignored, apply.StrictMark(p.template.Template)
	return true
}

// checkNamespace returns why a namespace may not use a Template, or why that cannot be told.
func checkNamespace(template *engine.Template, name string, subscription *informers.Subscription) (refusal, err error) {
	if targets := template.Spec.TargetNamespaces; targets == nil || targets.Selector == nil {
		return resolve.CheckNamespace(template.Template, name, nil), nil
	}
	namespace, err := subscription.Namespace(name)
	if err != nil {
		return nil, err
	}
	if namespace == nil {
		// An instance proves that its namespace exists, so the cache is behind.
		return nil, object.ErrPending
	}
	return resolve.CheckNamespace(template.Template, name, namespace.Labels), nil
}

// hold reports whether the instance is suspended or frozen. Its inputs are then
// not followed, and the conditions of the later steps stay as they were.
func (p *pass) hold() bool {
	mode := p.template.Spec.Sync.Mode
	wasFrozen := p.conditions.get(api.ConditionSynced).Reason == api.ReasonFrozen
	if wasFrozen && p.status.FirstAppliedAt == nil {
		p.status.FirstAppliedAt = new(now())
	}
	switch {
	case p.instance.Spec.Suspend:
		p.conditions.fail(api.ConditionSynced, api.ReasonSuspended, "spec.suspend is set"+p.watchNote())
	case isOff(mode) && p.status.FirstAppliedAt != nil:
		p.freeze()
		// These failures are about inputs that no longer count, and nothing would clear them.
		for _, step := range []string{api.ConditionParametersValid, api.ConditionRendered} {
			if p.conditions.get(step).Status == metav1.ConditionFalse {
				p.conditions.remove(step)
			}
		}
	default:
		if wasFrozen || p.conditions.get(api.ConditionSynced).Reason == api.ReasonSuspended {
			p.conditions.remove(api.ConditionSynced)
		}
		return false
	}
	p.conditions.remove(api.ConditionParameterWatchesActive)
	if ready := p.conditions.get(api.ConditionReady); ready.Reason == api.ReasonDisposalFailed || ready.Reason == api.ReasonDeletionBlocked {
		p.trouble = &ready
	}
	p.nameNewOutputSources()
	return true
}

func isOff(mode api.SyncMode) bool { return mode == "" || mode == api.SyncOff }

func (p *pass) freeze() {
	p.conditions.fail(api.ConditionSynced, api.ReasonFrozen, "sync.mode is off, so changes are no longer applied"+p.watchNote())
	p.conditions.remove(api.ConditionParameterWatchesActive)
}

// watchNote tells of a failed watch on an instance that has no other place to.
func (p *pass) watchNote() string {
	for _, entry := range p.status.RenderedResources {
		_, err := p.state.rendered.Rendered(object.RefOf(entry))
		// Until the cache answers, the last message stands.
		if !p.wait(err) && err != nil {
			return "; a rendered kind is not watched: " + err.Error()
		}
	}
	return ""
}

// nameNewOutputSources resolves parameters on a held instance only for a source
// name that it has not stored, as after an edit of the outputs.
func (p *pass) nameNewOutputSources() {
	sources := map[string]string{}
	expressions := p.template.Outputs.Expressions()
	for _, expression := range expressions {
		if name, stored := p.status.OutputSources[expression]; stored && engine.Names(p.status.RenderedResources, name) {
			sources[expression] = name
		}
	}
	if len(sources) < len(expressions) {
		inputs, err := p.template.Resolve(p.instance, p.session.Tenant, p.state.inputs.Sources(p.ctx, p.instance))
		if p.wait(err) || err != nil {
			return
		}
		sources = overlay(inputs.OutputSources(p.status.RenderedResources), sources)
	}
	p.status.OutputSources = sources
}

func overlay(base, top map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	maps.Copy(merged, top)
	return merged
}

func (p *pass) resolve() bool {
	start := time.Now()
	sources := p.state.inputs.Sources(p.ctx, p.instance)
	inputs, err := p.template.Resolve(p.instance, p.session.Tenant, sources)
	if p.wait(err) {
		return false
	}
	p.metrics.ParameterResolution.Observe(time.Since(start).Seconds())
	p.reportSourceWatches(sources)
	if problems, failed := errors.AsType[resolve.Problems](err); failed {
		p.conditions.fail(api.ConditionParametersValid, problems[0].Reason, problems.Error())
		p.next.retry = p.next.retry || slices.ContainsFunc(problems, func(problem resolve.Problem) bool { return problem.Transient })
		return false
	}
	p.inputs = inputs
	p.status.ResolvedParameters, p.status.MatchedNamespaces = inputs.Status, inputs.MatchedNamespaces
	p.conditions.pass(api.ConditionParametersValid, api.ReasonAllParametersResolved, "")
	return true
}

func (p *pass) reportSourceWatches(sources *informers.Sources) {
	switch {
	case !slices.ContainsFunc(p.instance.Spec.Parameters, func(parameter api.Parameter) bool { return parameter.ValueFrom != nil }):
		p.conditions.remove(api.ConditionParameterWatchesActive)
	case sources.Unwatched == nil:
		p.conditions.pass(api.ConditionParameterWatchesActive, api.ReasonWatchesActive, "")
	default:
		reason := api.ReasonWatchesPending
		if informers.IsRefusal(sources.Unwatched) {
			reason = api.ReasonWatchesInactive
		}
		p.conditions.fail(api.ConditionParameterWatchesActive, reason, "a source is polled, not watched: "+sources.Unwatched.Error())
		p.next.notAfter(pollSources)
	}
}
