package offline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/engine"
)

// Validate reports what the API server and the controller would refuse, and
// warns of likely mistakes. An object that is only absent from the input is a warning.
// Unchecked says what the input gave no way to check.
func (s *Session) Validate(ctx context.Context) (problems manifestfiles.Problems, unchecked []string) {
	c, passes := s.settle(ctx)
	byTemplate := map[*entry][]*pass{}
	for _, p := range passes {
		byTemplate[p.template] = append(byTemplate[p.template], p)
	}
	var dryRuns []*pass
	for _, template := range c.ours(api.KindTemplate) {
		if template.template != nil {
			dryRuns = append(dryRuns, s.dryRun(ctx, c, template))
		}
	}
	custom, unreadable := s.customKinds(slices.Concat(dryRuns, passes))
	problems = slices.Concat(s.inputProblems, unreadable)
	for _, p := range byTemplate[nil] {
		problems = append(problems, s.report(p, nil)...)
	}
	for _, own := range dryRuns {
		problems = append(problems, s.validateTemplate(ctx, custom, own, byTemplate[own.template])...)
		if !own.rendered && len(own.failures) == 0 && len(byTemplate[own.template]) == 0 {
			unchecked = append(unchecked, fmt.Sprintf("what %s renders, since its defaults are not enough; add an instance of it", own.template.ref))
		}
	}
	if !s.options.Recursive && slices.ContainsFunc(passes, (*pass).rendersOurKinds) {
		unchecked = append(unchecked, "the parameters and objects of rendered instances and Templates; pass --recursive")
	}
	for i := range unchecked {
		unchecked[i] = s.withoutPassedOn(unchecked[i])
	}
	return problems, unchecked
}

func (p *pass) rendersOurKinds() bool {
	return slices.ContainsFunc(p.entries, func(e *entry) bool { return e.ref.ID().Group == api.Group })
}

func (s *Session) validateTemplate(ctx context.Context, custom *admission.Schemas, own *pass, passes []*pass) manifestfiles.Problems {
	template := own.template
	if own.rendered {
		own.checkKinds(ctx, custom)
		own.doubtFailures()
	}
	problems := s.report(own, nil)
	for _, p := range passes {
		if p.checkKinds(ctx, custom); p.isComplete() && len(p.marked) == 0 {
			p.absentf(p.subject.at(""), "it renders nothing, so it would have no objects, and lose any that it has")
		}
		problems = append(problems, s.report(p, own.failures)...)
	}
	if template.usable() {
		renders := slices.DeleteFunc(append([]*pass{own}, passes...), func(p *pass) bool { return !p.isComplete() })
		for _, warning := range append(warnings(own, passes, renders), risks(template, renders)...) {
			if template.rendered {
				warning.Message = s.withoutPassedOn(warning.Message)
			}
			problems = append(problems, warning)
		}
	}
	return problems
}

// report leaves out the failures that only repeat those of the Template.
func (s *Session) report(p *pass, reported []failure) (problems manifestfiles.Problems) {
	for _, f := range p.failures {
		repeats := func(other failure) bool {
			return other.doubtful == f.doubtful && strings.Contains(f.message, other.message)
		}
		if !slices.ContainsFunc(reported, repeats) {
			problem := s.problem(p, f)
			problem.Warning = f.doubtful
			problems = append(problems, problem)
		}
	}
	return problems
}

// dryRun checks a Template by itself.
func (s *Session) dryRun(ctx context.Context, c *cluster, template *entry) *pass {
	p := s.newPass(c, template, &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Namespace: template.ref.Namespace, Name: "dry-run"}})
	p.template = template
	if p.addFaults(); len(p.failures) > 0 || !template.usable() {
		return p
	}
	if template.template.Spec.Helm != nil {
		if _, err := template.template.PullChart(ctx, p); err != nil {
			p.failPull(err)
			return p
		}
	}
	evaluation := template.template.DryRun(p)
	if evaluation == nil {
		return p
	}
	if !p.evaluate(ctx, evaluation) {
		if evaluation.NeedsInstance(errors.New(p.failures[0].message)) != "" {
			p.failures = nil
		}
		return p
	}
	s.apply(ctx, p)
	p.doubtFailures()
	return p
}

// doubtFailures is for a dry run. The controller's applies nothing, so a refusal leaves the Template valid.
func (p *pass) doubtFailures() {
	for i := range p.failures {
		p.failures[i].doubtful = true
	}
}

// isComplete is false for a paused render, which does not show all that the Template gives.
func (p *pass) isComplete() bool {
	if !p.rendered {
		return false
	}
	_, paused := engine.AwaitedValue(p.evaluation.Read)
	return !paused
}

func (p *pass) addFaults() {
	for _, fault := range p.template.template.Faults {
		path := fault.Path.String()
		refused := slices.ContainsFunc(p.template.refusals, func(refusal admission.Refusal) bool {
			return !refusal.Unknown && strings.HasPrefix(refusal.Field, path)
		})
		switch {
		case refused:
		case path == p.template.sourcePath():
			p.failures = append(p.failures, renderFailure(p.template, fault.Message))
		default:
			p.failf(p.template.at(path), "%s", fault.Message)
		}
	}
}
