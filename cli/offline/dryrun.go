package offline

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/engine"
)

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
	doubt(p.failures)
	return p
}

// doubt is for the failures of a dry run, which no instance may meet.
func doubt(failures []failure) {
	for i := range failures {
		failures[i].doubtful = true
	}
}

func (p *pass) addFaults() {
	for _, fault := range p.template.template.Faults {
		path := fault.Path.String()
		refused := slices.ContainsFunc(p.template.refusals, func(refusal admission.Refusal) bool {
			return !refusal.Unknown && strings.HasPrefix(refusal.Field, path)
		})
		switch {
		case refused:
		case slices.ContainsFunc(p.template.template.Texts, func(text engine.Text) bool { return text.Path.String() == path }):
			p.failures = append(p.failures, renderFailure(p.template, fault.Message))
		default:
			p.failf(p.template.at(path), "%s", fault.Message)
		}
	}
}
