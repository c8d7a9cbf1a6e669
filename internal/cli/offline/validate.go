package offline

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/cli/admission"
	"github.com/templet-io/templet/internal/cli/manifestfiles"
)

// Validate reports what the API server and the controller would refuse, and
// warns of likely mistakes. An object that is only absent from the input is a warning.
func (s *Session) Validate(ctx context.Context) manifestfiles.Problems {
	c, passes := s.settle(ctx)
	byTemplate := map[*entry][]*pass{}
	for _, p := range passes {
		byTemplate[p.template] = append(byTemplate[p.template], p)
	}
	problems := slices.Clone(s.inputProblems)
	for _, p := range byTemplate[nil] {
		problems = append(problems, s.report(p, nil)...)
	}
	for _, template := range c.ours(api.KindTemplate) {
		if template.template != nil {
			problems = append(problems, s.validateTemplate(ctx, c, template, byTemplate[template])...)
		}
	}
	return problems
}

func (s *Session) validateTemplate(ctx context.Context, c *cluster, template *entry, passes []*pass) manifestfiles.Problems {
	own := s.dryRun(ctx, c, template)
	problems := s.report(own, nil)
	for _, p := range passes {
		problems = append(problems, s.report(p, own.failures)...)
	}
	if template.usable() {
		for _, warning := range warnings(own, passes) {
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
	p := &pass{
		cluster: c, subject: template, template: template,
		instance: &api.TemplateInstance{ObjectMeta: metav1.ObjectMeta{Namespace: template.ref.Namespace, Name: "dry-run"}},
	}
	if p.addFaults(); len(p.failures) > 0 || !template.usable() {
		return p
	}
	if template.template.Spec.Helm != nil && s.pull(ctx, p) == nil {
		return p
	}
	w := &world{session: s, pass: p}
	evaluation := template.template.DryRun(w)
	if evaluation == nil {
		return p
	}
	if !p.evaluate(ctx, evaluation, w) {
		if evaluation.NeedsInstance(errors.New(p.failures[0].message)) != "" {
			p.failures = nil
		}
		return p
	}
	// The controller's dry run applies nothing, so a refusal leaves the Template valid.
	s.apply(ctx, p)
	for i := range p.failures {
		p.failures[i].doubtful = true
	}
	return p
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
