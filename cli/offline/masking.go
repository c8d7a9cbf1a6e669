package offline

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/cli/redactobjects"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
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

func (s *Session) maskPass(ctx context.Context, p *pass, inherited map[string]bool) {
	owned := map[object.Ref]bool{}
	for _, e := range p.entries {
		owned[e.ref] = true
	}
	p.secrets = &redactobjects.Secrets{}
	p.shown = slices.DeleteFunc(slices.Clone(p.marked), func(u *unstructured.Unstructured) bool { return !owned[object.RefTo(u)] })
	if s.options.ShowSecrets {
		return
	}
	inherits := func(value resolve.Value, scalar any) bool {
		override, _ := p.override(value.Name)
		reachable := p.subject.rendered && value.Overridden || override.ValueFrom != nil || p.template.rendered
		return reachable && inherited[jsonvalue.Text(scalar)]
	}
	decoys := p.secrets.RenderDecoys(ctx, s.pool, redactobjects.Render{Evaluation: p.evaluation, Input: p.input, Event: object.PreInstall, Inherits: inherits})
	for i, u := range p.shown {
		var decoy map[string]any
		if marked, err := p.mark(decoys[object.RefTo(u).ID()]); err == nil {
			decoy = marked.Object
		}
		p.shown[i] = &unstructured.Unstructured{Object: p.secrets.Object(u.Object, decoy)}
	}
}
