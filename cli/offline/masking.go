package offline

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/redactobjects"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render/random"
	"github.com/templet-io/templet/resolve"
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

// maskPass also makes each object unappliable that shows another value than a cluster would have.
func (s *Session) maskPass(ctx context.Context, p *pass, inherited map[string]bool) {
	p.secrets, p.shown = &redactobjects.Secrets{}, nil
	decoys, drawn := p.renderDecoys(ctx, inherited), p.drawn()
	for _, u := range p.owned() {
		ref := object.RefTo(u)
		var decoy map[string]any
		if marked, err := p.mark(decoys[ref.ID()]); err == nil {
			decoy = marked.Object
		}
		shown, isFalse := u, false
		if s.options.ShowSecrets {
			isFalse = p.secrets.LandIn(u.Object, decoy)
		} else {
			shown = &unstructured.Unstructured{Object: p.secrets.Object(u.Object, decoy)}
			isFalse = drawn[ref.ID()] || !reflect.DeepEqual(shown, u)
		}
		if isFalse {
			shown = redactobjects.Unappliable(shown)
		}
		p.shown = append(p.shown, shown)
	}
}

// owned returns the marked objects that no other instance has.
func (p *pass) owned() []*unstructured.Unstructured {
	owned := map[object.Ref]bool{}
	for _, e := range p.entries {
		owned[e.ref] = true
	}
	return slices.DeleteFunc(slices.Clone(p.marked), func(u *unstructured.Unstructured) bool { return !owned[object.RefTo(u)] })
}

// renderDecoys follows the values from Secrets. Where those are shown, it follows only the stand-ins for generated ones.
func (p *pass) renderDecoys(ctx context.Context, inherited map[string]bool) map[object.ID]object.Rendered {
	sourced := map[string]bool{}
	for _, parameter := range p.Owner.Spec.Parameters {
		if definition := resolve.DefinitionOf(p.evaluation.Template.Spec.Parameters, parameter.Name); definition != nil {
			sourced[definition.Name] = parameter.ValueFrom != nil
		}
	}
	r := redactobjects.Render{Evaluation: p.evaluation, Input: p.input, Event: object.PreInstall, OnlyPicked: p.session.options.ShowSecrets}
	r.Picks = func(value resolve.Value, scalar any) bool {
		reachable := p.subject.rendered && value.Overridden || sourced[value.Name] || value.FromPlatform || p.template.rendered
		isInherited := reachable && inherited[jsonvalue.Text(scalar)]
		p.inherits = p.inherits || isInherited && len(value.Secrets) == 0
		return p.standIns[value.Name] || isInherited
	}
	return p.secrets.RenderDecoys(ctx, p.session.pool, r)
}

// drawn returns the objects with a random value that would last. A live object has another.
func (p *pass) drawn() map[object.ID]bool {
	ids := map[object.ID]bool{}
	for _, i := range p.evaluation.Random.Drawn {
		ids[p.evaluation.Objects[i].ID()] = true
	}
	return ids
}

// Generated notes the parameters that get a stand-in, because the input lacks their value.
func (p *pass) Generated(ctx context.Context, definitions []api.ParameterDefinition) (engine.Generated, error) {
	generated, err := p.World.Generated(ctx, definitions)
	for _, definition := range definitions {
		value, _ := generated.Value(definition)
		if p.standIns[definition.Name] = value == ""; value == "" && p.session.seeded {
			// The engine's stand-ins are all alike, so a test would miss that two were swapped.
			generated.Values[definition.Name] = random.SeededText(int(definition.Generate.Length), p.seed(), definition.Name)
		}
	}
	return generated, err
}
