package offline

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/resolve"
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

// leavesBlanks reports whether a dry run lacks something that instances are meant to give, so that a name or a field may be empty only there.
func (p *pass) leavesBlanks() bool {
	usage := p.template.template.Usage
	return usage.Labels || usage.Annotations || len(p.inputs.Lookups()) > 0 || slices.ContainsFunc(p.inputs.Values, hasBlank)
}

func hasBlank(parameter resolve.Value) bool { return isOrHoldsBlank(parameter.Data) }

func isOrHoldsBlank(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0 || slices.ContainsFunc(slices.Collect(maps.Values(value)), isOrHoldsBlank)
	case []any:
		return len(value) == 0 || slices.ContainsFunc(value, isOrHoldsBlank)
	}
	return value == nil || jsonvalue.Text(value) == "" || jsonvalue.Text(value) == "0"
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
