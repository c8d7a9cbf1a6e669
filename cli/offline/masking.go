package offline

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/cli/redactobjects"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// mask decides what is shown of each pass. What one instance had to hide is
// secret in any instance that it reaches, so it repeats until nothing is new.
func (s *Session) mask(ctx context.Context, passes []*pass) {
	inherited := map[string]bool{}
	for known := -1; known < len(inherited); {
		first := known < 0
		known = len(inherited)
		for _, p := range passes {
			if p.rendered && (first || p.mayInherit()) {
				s.maskPass(ctx, p, inherited)
			}
			if p.rendered && s.options.Recursive {
				p.secrets.PassOn(inherited)
			}
		}
	}
}

func (s *Session) maskPass(ctx context.Context, p *pass, inherited map[string]bool) {
	p.secrets, p.shown = &redactobjects.Secrets{}, nil
	decoys := make([]map[string]any, len(p.marked))
	if !s.options.ShowSecrets {
		if input := p.withDecoys(inherited); !p.secrets.Empty() {
			decoys = s.counterparts(ctx, p, input)
		}
	}
	owned := map[object.Ref]bool{}
	for _, e := range p.entries {
		owned[e.ref] = true
	}
	for i, u := range p.marked {
		switch {
		case !owned[object.RefTo(u)]:
		case s.options.ShowSecrets:
			p.shown = append(p.shown, u)
		default:
			p.shown = append(p.shown, &unstructured.Unstructured{Object: p.secrets.Object(u.Object, decoys[i])})
		}
	}
}

func (p *pass) withDecoys(inherited map[string]bool) render.Input {
	return p.secrets.WithDecoys(p.input, func(parameter int, scalar any) bool {
		value := p.inputs.Values[parameter]
		override, _ := p.override(value.Name)
		reachable := p.subject.rendered && value.Overridden || override.ValueFrom != nil || p.template.rendered
		return len(value.Secrets) > 0 || reachable && inherited[jsonvalue.Text(scalar)]
	})
}

// counterparts renders again, and returns the object that matches each of
// p.marked, or nil. A template may well refuse a decoy.
func (s *Session) counterparts(ctx context.Context, p *pass, input render.Input) []map[string]any {
	matches := make([]map[string]any, len(p.marked))
	result, err := s.pool.Render(ctx, p.template.ref.String(), input)
	if err != nil {
		return matches
	}
	placed, _ := p.evaluation.Place(result.Objects)
	others, _ := p.mark(placed)
	byRef := map[object.Ref]map[string]any{}
	for _, other := range others {
		byRef[object.RefTo(other)] = other.Object
	}
	for i, u := range p.marked {
		// A name may itself come from a Secret.
		if matches[i] = byRef[object.RefTo(u)]; matches[i] == nil && len(others) == len(p.marked) && others[i].GetKind() == u.GetKind() {
			matches[i] = others[i].Object
		}
	}
	return matches
}
