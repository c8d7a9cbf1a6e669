package offline

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// maxRounds leaves room for the deepest chain of instances, each waiting for a sibling or two.
const maxRounds = 32

// settle reconciles every instance. With Recursive it does so again, over what
// was rendered, until nothing changes: the order of the input must not matter.
func (s *Session) settle(ctx context.Context) (*cluster, []*pass) {
	c, passes := s.input, s.round(ctx, s.input)
	if !s.options.Recursive && s.learnRendered(passes) {
		s.load(ctx)
		c, passes = s.input, s.round(ctx, s.input)
	}
	for round := 1; s.options.Recursive; round++ {
		previous := passes
		if s.learnRendered(previous) {
			s.load(ctx)
		}
		c = s.withRendered(previous)
		passes = s.round(ctx, c)
		changed := firstChanged(previous, passes)
		if changed == nil {
			break
		}
		if round == maxRounds {
			changed.failf(changed.subject.at(""), "it still changes after %d rounds: its parameters depend on what it renders", maxRounds)
			break
		}
	}
	for _, p := range passes {
		p.pinpoint(ctx)
	}
	return c, passes
}

// round reconciles again for as long as an instance that another reads gets other outputs.
func (s *Session) round(ctx context.Context, c *cluster) (passes []*pass) {
	c.statuses = map[object.ID]map[string]any{}
	for range maxRounds {
		if passes = s.reconcileAll(ctx, c); !s.passOnOutputs(c, passes) {
			break
		}
	}
	return passes
}

func (s *Session) reconcileAll(ctx context.Context, c *cluster) (passes []*pass) {
	owners := map[object.ID]*pass{}
	for _, instance := range c.instances() {
		if instance.instance != nil && instance.usable() {
			p := s.reconcile(ctx, c, instance)
			p.claim(owners)
			passes = append(passes, p)
		}
	}
	return passes
}

// claim drops the objects that would be an OwnershipConflict.
func (p *pass) claim(owners map[object.ID]*pass) {
	p.entries = slices.DeleteFunc(p.entries, func(e *entry) bool {
		switch owner := owners[e.ref.ID()]; {
		case e.ref.ID() == p.subject.ref.ID():
			p.failf(p.subject.at(""), "%s: an instance may not render over itself", api.ReasonOwnershipConflict)
		case owner != nil:
			p.failf(p.subject.at(""), "%s: %s is also rendered by %s", api.ReasonOwnershipConflict, e.ref, owner.subject.ref)
		default:
			owners[e.ref.ID()] = p
			return false
		}
		return true
	})
}

// withRendered adds the rendered objects to the input. An export in the input
// knows more than a render does, except for a Template's or an instance's spec.
func (s *Session) withRendered(passes []*pass) *cluster {
	c := s.input.clone()
	for _, p := range passes {
		for _, e := range p.entries {
			if live := s.input.find(e.ref); live == nil || live.implied() || e.isOurs() {
				c.put(e)
			}
		}
		if len(p.entries) > 0 {
			s.notePassedOn(p)
		}
	}
	c.implyNamespaces()
	return c
}

func (s *Session) notePassedOn(p *pass) {
	p.inputs.HideLookedUp(&s.passedOn)
	for _, value := range p.inputs.Values {
		if len(value.Secrets) > 0 {
			s.passedOn.Add(value.Data, fmt.Sprintf("[redacted: parameter %s]", value.Name))
		}
	}
}

func firstChanged(previous, passes []*pass) *pass {
	sameEntry := func(a, b *entry) bool {
		return a.offering == b.offering && reflect.DeepEqual(a.stored.Object, b.stored.Object)
	}
	for i, p := range passes {
		if i >= len(previous) || !slices.EqualFunc(previous[i].entries, p.entries, sameEntry) {
			return p
		}
	}
	if len(previous) > len(passes) && len(passes) > 0 {
		return passes[0]
	}
	return nil
}
