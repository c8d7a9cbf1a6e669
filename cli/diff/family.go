package diff

import (
	"cmp"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/kinds"
)

// family is the preview.Family of a plan's ID. It sees what the controller will see once the input is applied.
// What it may not read is noted when the child itself is previewed.
type family struct{ session *session }

func (f family) Instance(k key) *api.TemplateInstance {
	instance, _ := f.session.cluster.Instance(k)
	return instance
}

func (f family) Kind(k key) *kinds.Kind { return f.session.kindOf(k) }

func (f family) Followed(instance *api.TemplateInstance) (*engine.Template, error) {
	given := f.session.templates[engine.TemplateKey(instance)]
	if given != nil && given.Spec.Rollout == nil {
		return given, nil
	}
	followed, err := f.session.cluster.Followed(instance)
	return cmp.Or(followed, given), unlessRefused(err)
}

func (f family) Subject(stored, next *api.TemplateInstance, template *engine.Template) (preview.Subject, func(*preview.Preview), error) {
	s := f.session
	after := s.newWorld(next, template)
	after.Store = overlaid{Store: after.Store, session: s, objects: s.input}
	subject := s.subjectOf(after)
	if applied, _ := s.cluster.Followed(stored); applied != nil {
		subject.Before, subject.Failing = s.evaluate(stored, applied), engine.WasFailing(stored, applied)
	}
	return subject, func(p *preview.Preview) {
		p.DryRun(s.ctx, execute.Executor{Client: s.cluster.Client, Cluster: after}, true)
	}, nil
}

// planned returns what the controller's plan has for an instance.
func (s *session) planned(r *result, p *preview.Preview, template *engine.Template) (*preview.Lineage, error) {
	if !r.inPlan || template == nil || template.Spec.Rollout == nil {
		return &preview.Lineage{Preview: p}, nil
	}
	return p.WithChildren(s.ctx, family{s})
}
