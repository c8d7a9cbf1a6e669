package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/cli/redactobjects"
	"github.com/templet-io/templet/cli/standin"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/sourcemap"
	"github.com/templet-io/templet/resolve"
)

// pass is what the controller would make of one instance, or of a Template's dry run.
// It is also the engine.World and engine.Source of its own evaluation.
type pass struct {
	standin.World
	session *Session
	cluster *cluster
	// subject is the instance, or the Template in a dry run.
	subject  *entry
	template *entry
	failures []failure
	misses   map[miss]bool
	// standIns are the generated parameters whose value is made up.
	standIns map[string]bool
	// outputs are those that an earlier round has found in the input.
	outputs engine.Outputs

	evaluation *engine.Evaluation
	inputs     *engine.Inputs
	input      render.Input
	rendered   bool
	// marked holds every rendered object, and entries those that the instance would own.
	marked  []*unstructured.Unstructured
	entries []*entry
	// listings are by the name of their text. They are made only for a failure.
	listings map[string]*sourcemap.Listing

	shown   []*unstructured.Unstructured
	secrets *redactobjects.Secrets
	// inherits is set when a parameter holds what another instance took from a Secret. The engine does not know that of it.
	inherits bool
}

func (s *Session) newPass(c *cluster, subject *entry, instance *api.TemplateInstance) *pass {
	p := &pass{session: s, cluster: c, subject: subject, misses: map[miss]bool{}, standIns: map[string]bool{}}
	p.World = standin.World{Store: p, Memo: s.charts, Owner: instance, Kinds: s.instanceKinds}
	return p
}

func (p *pass) failf(position manifestfiles.Position, format string, args ...any) {
	p.failures = append(p.failures, failure{position: position, message: fmt.Sprintf(format, args...)})
}

func (p *pass) absentf(position manifestfiles.Position, format string, args ...any) {
	p.failures = append(p.failures, failure{position: position, message: fmt.Sprintf(format, args...), doubtful: true})
}

// mayInherit reports whether another instance's Secret values can reach this one.
func (p *pass) mayInherit() bool {
	return p.subject.rendered || p.template != nil && (p.template.rendered || len(p.template.template.SourcesOf(p.Owner)) > 0)
}

// reconcile renders again for as long as the objects of a paused render give the output that it awaits.
func (s *Session) reconcile(ctx context.Context, c *cluster, instance *entry) (p *pass) {
	var outputs engine.Outputs
	for range maxRounds {
		p = s.newPass(c, instance, instance.instance)
		p.outputs = outputs
		evaluation := engine.Evaluate(p.Owner, s.options.TrustedNamespaces, p)
		// Files cannot tell a new TemplateInstance from one that goes on. checkKindRequired says so.
		if evaluation.TakesBack = true; !p.evaluate(ctx, evaluation) {
			break
		}
		if s.apply(ctx, p); len(p.evaluation.Read) == 0 || !p.rendered {
			break
		}
		if outputs = s.extract(p).Values; engine.StillRead(p.evaluation.Read, outputs) {
			break
		}
	}
	p.checkKindRequired()
	if awaited, paused := engine.AwaitedValue(p.evaluation.Read); paused {
		p.failures = append(p.failures, failure{position: p.subject.at(""), doubtful: true, runtime: true, message: fmt.Sprintf(
			"output %q has no value for %q in the input, so the render pauses there; add the live object to see the rest", awaited.Field, awaited.Key)})
	}
	return p
}

// checkKindRequired is certain only for an export that the controller has seen.
func (p *pass) checkKindRequired() {
	if p.template == nil || !p.template.template.RequiresKind(p.Owner) {
		return
	}
	refusal, position := &engine.KindRequiredError{Template: p.template.template}, p.subject.at(p.subject.templatePath())
	// A status that cannot be read says nothing.
	switch exported, _ := p.subject.kind().Decode(p.subject.stored); {
	case !p.template.template.RequiresKind(exported):
	case exported.Status.ObservedGeneration > 0:
		p.failf(position, "%v", refusal)
		p.rendered, p.entries = false, nil
	default:
		p.failures = append(p.failures, failure{position: position, doubtful: true, runtime: true, message: fmt.Sprintf(
			"%v; if this one is in the cluster already it goes on, and \"templet convert\" moves it to the kind", refusal)})
	}
}

// evaluate runs the controller's checks, and points a failure to its place in the input.
func (p *pass) evaluate(ctx context.Context, evaluation *engine.Evaluation) bool {
	passed := evaluation.Through(ctx, engine.CheckPolicies)
	p.evaluation, p.inputs = evaluation, evaluation.Inputs
	switch err := evaluation.Err; {
	case passed:
		distinct, _ := object.Distinct(evaluation.Objects, object.PreInstall)
		for _, rendered := range distinct {
			u, err := p.mark(rendered)
			if err != nil {
				p.failures = append(p.failures, renderFailure(p.template, err.Error()))
				return false
			}
			p.marked = append(p.marked, u)
		}
	case evaluation.Failed(engine.FindTemplate):
		// A Template that is there but unusable has been reported already.
		if ref := live.Own(api.KindTemplate, engine.TemplateKey(p.Owner)); p.cluster.find(ref) == nil {
			p.absentf(p.subject.at(p.subject.templatePath()), "%s is not in the input", ref)
		}
	case evaluation.Failed(engine.AdmitNamespace):
		p.failNamespace(err)
	case evaluation.Failed(engine.ResolveParameters):
		p.failParameters(err)
	case evaluation.Failed(engine.CheckBlockers):
		for _, fault := range p.template.template.Blockers {
			p.failf(p.template.at(fault.Path.String()), "%s", fault.Message)
		}
	case evaluation.MissedInLookup():
		missed := renderFailure(p.template, err.Error()+"; only a running cluster may have what lookup missed, so add the live object to check the rest")
		missed.doubtful = true
		p.failures = append(p.failures, missed)
	case !errors.Is(err, errNoChart):
		p.failures = append(p.failures, renderFailure(p.template, err.Error()))
	}
	return passed && len(p.failures) == 0
}

func (p *pass) failNamespace(err error) {
	namespace := p.cluster.find(namespaceRef(p.Owner.Namespace))
	if targets := p.template.template.Spec.TargetNamespaces; targets != nil && targets.Selector != nil && namespace.implied() {
		err = fmt.Errorf("%w (the input does not define %s, so it has no labels to select)", err, namespace.ref)
	}
	p.failf(p.subject.at(p.subject.templatePath()), "%v", err)
}

func (p *pass) failParameters(err error) {
	problems, ok := errors.AsType[resolve.Problems](err)
	if !ok {
		p.failf(p.subject.at("spec.parameters"), "%v", err)
	}
	for _, problem := range problems {
		source, position := p.sourceOf(problem.Parameter)
		unresolved := problem.Reason == api.ReasonParameterResolutionFailed
		switch {
		case problem.Reason == api.ReasonNamespaceSelectorMatchedZero, unresolved && p.missed(source):
			p.absentf(position, "%s in the input", problem.Message)
		case unresolved && (problem.NoMatch && p.readsRuntimeValue(source) || p.readsToken(source)):
			p.absentf(position, "%s; only a running cluster may have that value, so add the live object to check the rest", problem.Message)
		default:
			p.failf(position, "%s", problem.Message)
		}
	}
}

// sourceOf returns a parameter's source, or nil, and where the parameter is set or would be.
func (p *pass) sourceOf(name string) (*api.ValueSource, manifestfiles.Position) {
	definitions := p.template.template.Spec.Parameters
	definition := cmp.Or(resolve.DefinitionOf(definitions, name), &api.ParameterDefinition{Name: name})
	for i, parameter := range p.Owner.Spec.Parameters {
		if slices.Contains(definition.Names(), parameter.Name) {
			return parameter.ValueFrom, p.subject.at(p.subject.parameterPath(i))
		}
	}
	if definition.ValueFrom != nil {
		at := slices.IndexFunc(definitions, func(other api.ParameterDefinition) bool { return other.Name == definition.Name })
		return definition.ValueFrom, p.template.at(fmt.Sprintf("spec.parameters[%d].valueFrom", at))
	}
	return nil, p.subject.at("spec.parameters")
}

// apply makes the checks that need no real API server.
func (s *Session) apply(ctx context.Context, p *pass) {
	if entries := s.admitMarked(ctx, p); len(p.failures) == 0 {
		p.rendered, p.entries = true, entries
	}
}

func (s *Session) admitMarked(ctx context.Context, p *pass) (entries []*entry) {
	for _, u := range p.marked {
		e := s.admitRendered(ctx, u, p.subject.document)
		for _, refusal := range e.refusals {
			p.failures = append(p.failures, failure{position: p.originOf(e), message: p.describeRefusal(e, refusal), object: e, refusal: refusal})
		}
		entries = append(entries, e)
	}
	return entries
}

// describeRefusal quotes no value that could come from a Secret, since a template may have disguised it.
func (p *pass) describeRefusal(e *entry, refusal admission.Refusal) string {
	message := refusal.Message
	if p.mayInherit() || p.inputs.LookedUpSecret() || slices.ContainsFunc(p.inputs.Values, func(value resolve.Value) bool { return len(value.Secrets) > 0 }) {
		message = cmp.Or(refusal.Discreet, message)
	}
	return fmt.Sprintf("the server would refuse %s: %s", e.ref, message)
}

// mark turns a placed object into the one that would be sent.
func (p *pass) mark(rendered object.Rendered) (*unstructured.Unstructured, error) {
	u, err := marks.Decode(rendered)
	if err != nil {
		return nil, err
	}
	owner := marks.OwnerOf(p.Owner, marks.Strict(p.template.template.Template))
	owner.Kinds = p.Kinds
	owner.Mark(u, false)
	if p.Owner.UID == "" {
		unstructured.RemoveNestedField(u.Object, "metadata", "labels", api.LabelInstanceUID)
	}
	return u, nil
}
