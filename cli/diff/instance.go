package diff

import (
	"cmp"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// result is what became of one instance. Exactly one of example, held and unreadable is set.
type result struct {
	template key
	example  *example
	held     bool
	// unreadable is the refusal that kept it from being previewed.
	unreadable error
	// assumed is set when its objects or Secrets could not be read, and were taken to be as last rendered.
	assumed bool
	// pruneHeld is set when its deletions would wait for approval.
	pruneHeld bool
}

// example is the first instance of a Template with some shape. It gets the dry run, and the diff.
type example struct {
	shape   preview.Shape
	message string
	diff    string
	// untried is set when the server has not judged every change.
	untried bool
	failing bool
}

func (s *session) previewChange(k key, stored, next *api.TemplateInstance) error {
	r := &result{template: engine.TemplateKey(next)}
	s.results[k] = r
	template, applied := s.templates[r.template]
	if !applied {
		template, r.unreadable = s.cluster.Followed(next)
	}
	if r.held = template != nil && template.Holds(next); r.held || r.unreadable != nil {
		return unlessRefused(r.unreadable)
	}
	s.inherit(stored)
	p, err := s.preview(r, stored, next, template)
	if r.unreadable = err; err != nil {
		return unlessRefused(err)
	}
	if slices.ContainsFunc(p.Objects, func(change preview.ObjectChange) bool { return change.Ref.ID().Group == api.Group }) {
		s.passOn(p)
	}
	r.pruneHeld = p.HoldsPrune()
	s.takeExample(r, p.Preview, func(e *example) {
		// The namespace of a new instance may be new too.
		if e.untried = len(p.Objects) > 0; !r.assumed && (stored != nil || s.namespaces[k.Namespace] == nil) {
			e.untried = !p.DryRun(s.ctx, execute.Executor{Client: s.cluster.Client, Cluster: p.after}, true)
		}
		e.diff = s.unified(k, p)
	})
	for _, change := range p.Objects {
		if p.Failure == nil {
			err = cmp.Or(err, s.follow(change.Verb, change.Ref, change.After))
		}
	}
	return err
}

func unlessRefused(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func (s *session) takeExample(r *result, p *preview.Preview, examine func(*example)) {
	shapeKey := r.template.String() + " " + p.Shape().Key()
	if r.example = s.shapes[shapeKey]; r.example == nil {
		r.example = &example{}
		s.shapes[shapeKey] = r.example
	} else if !r.example.failing || p.Failing {
		return
	}
	examine(r.example)
	r.example.shape, r.example.message, r.example.failing = p.Shape(), s.passedOn.Text(p.Note()), p.Failing
}

// previewed is a preview with the worlds that it was made in.
type previewed struct {
	*preview.Preview
	before, after *world
	// readSecrets is set when the live objects may hold a Secret's value.
	readSecrets bool
}

// preview tries with what the cluster has, and else with what the last render gave.
func (s *session) preview(r *result, stored, next *api.TemplateInstance, template *engine.Template) (p previewed, err error) {
	var applied *engine.Template
	if stored != nil {
		// Without it, the live objects say what was applied.
		applied, _ = s.cluster.Followed(stored)
	}
	attempt := func(stored, next *api.TemplateInstance, assumed map[object.Ref]*object.Live) (p previewed, err error) {
		p.after = s.newWorld(next, template)
		p.after.assumed = assumed
		subject := preview.Subject{After: p.after.evaluate(), Caches: p.after, Instances: p.after.Instance, Past: engine.Past{Find: p.after.find}}
		if stored != nil {
			subject.Failing, p.readSecrets = engine.WasFailing(stored, cmp.Or(applied, template)), engine.ReadsSecrets(stored, &stored.Status)
		}
		if applied != nil {
			p.before = s.newWorld(stored, applied)
			subject.Before = p.before.evaluate()
		}
		p.Preview, err = preview.Of(s.ctx, subject)
		return p, cmp.Or(p.after.unreadable, err)
	}
	if p, err = attempt(stored, next, nil); err != nil || p.after.guessed == nil || stored == nil {
		return p, err
	}
	before := s.evaluate(stored, applied)
	if !before.Through(s.ctx, engine.RenderObjects) {
		return p, p.after.guessed
	}
	r.assumed = true
	assumedStored, assumedNext := api.Clone(stored), api.Clone(next)
	objects := assumeApplied(&assumedStored.Status, before)
	assumedNext.Status = assumedStored.Status
	return attempt(assumedStored, assumedNext, objects)
}

func (s *session) previewDeletion(k key, stored *api.TemplateInstance) error {
	template, _ := s.cluster.Followed(stored)
	w := s.newWorld(stored, template)
	p := preview.OfDeletion(stored, template, w)
	r := &result{template: engine.TemplateKey(stored), assumed: w.guessed != nil}
	s.results[k] = r
	s.takeExample(r, p, func(e *example) { e.diff = s.unified(k, previewed{Preview: p}) })
	err := w.unreadable
	for _, change := range p.Objects {
		err = errors.Join(err, s.follow(change.Verb, change.Ref, nil))
	}
	return err
}

// ExistingCRD goes by discovery for a caller who may not read CRDs.
func (w *world) ExistingCRD(rendered object.Rendered) (*object.Live, error) {
	found, err := w.session.cluster.Read(rendered.Ref)
	if len(found) > 0 {
		return object.NewLive(found[0]), nil
	}
	if !apierrors.IsForbidden(err) {
		return nil, w.needs(err)
	}
	for _, kind := range object.DefinedKinds([]object.Rendered{rendered}) {
		for _, version := range kind.ServedVersions {
			if _, err := w.Resource(kind.WithVersion(version)); err == nil {
				return &object.Live{}, nil
			}
		}
	}
	return nil, nil
}

// Health is never asked for, since a preview waits for nothing.
func (*world) Health(_ object.Ref, live *object.Live) verdict.Verdict { return live.Health() }
