package diff

import (
	"cmp"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/apply/plan"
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
	// heldPrune has the deletions that would wait for approval.
	heldPrune *plan.HeldPrune
	// inPlan is set when it is previewed at the revision in the input.
	inPlan bool

	// outdated is set when the input leaves it alone, and its objects are not what it renders today. Unchecked says that this could not be told.
	outdated  *example
	unchecked bool
}

// example is the first instance of a Template with some shape. It gets the dry run, and the diff.
type example struct {
	instance key
	// shape is what is shown, and planned what the controller's plan has.
	shape, planned preview.Shape
	message        string
	diff           string
	// untried is set when the server has not judged every change.
	untried bool
	failing bool
}

func (s *session) previewChange(k key, stored, next *api.TemplateInstance) error {
	r := &result{template: engine.TemplateKey(next)}
	s.results[k] = r
	template, err := s.templateFor(stored, next)
	if r.unreadable = err; err != nil {
		return unlessRefused(err)
	}
	if r.held = template != nil && preview.IsLeftAlone(template, stored, next); r.held {
		s.previewOutdated(r, k, stored)
		return nil
	}
	s.inherit(stored)
	p, err := s.preview(r, stored, next, template)
	if r.unreadable = err; err != nil {
		return unlessRefused(err)
	}
	r.heldPrune = p.Held(s.ctx, execute.Executor{Client: s.cluster.Client, Cluster: p.after, Finder: s.finder})
	r.inPlan = template == s.templates[r.template] && (template == nil || !template.LeavesOut(next))
	planned, err := s.planned(r, p.Preview, template)
	if err != nil {
		return err
	}
	shown := p.shown()
	reaching, err := s.reaching(shown.Objects)
	if err != nil {
		return err
	}
	s.passOn(shown, reaching)
	r.example = s.takeExample(k, r.template.String(), planned, shown.Preview, func(e *example) *preview.Preview {
		// The namespace of a new instance may be new too.
		if e.untried = len(shown.Objects) > 0; !r.assumed && (stored != nil || s.namespaces[k.Namespace] == nil) && !s.awaitsDefinition(shown.Objects) {
			e.untried = !p.DryRun(s.ctx, execute.Executor{Client: s.cluster.Client, Cluster: p.after}, true)
			planned.DryRunChildren()
		}
		shown = p.shown()
		e.diff = s.unified(k, shown)
		return shown.Preview
	})
	if p.Unchanged && !r.assumed {
		s.previewOutdated(r, k, stored)
	}
	if shown.Failure != nil {
		return nil
	}
	for _, change := range shown.Objects {
		// An assumed render may hold stand-ins, which would show as changes.
		if !r.assumed {
			err = cmp.Or(err, s.followSource(change))
		}
		err = cmp.Or(err, s.follow(change.Verb, change.Ref, change.After))
	}
	return err
}

// reaching returns the changes whose values go on to other instances.
func (s *session) reaching(changes []preview.ObjectChange) (found []preview.ObjectChange, err error) {
	for _, change := range changes {
		readers, err := s.readersOf(change.Ref)
		if err != nil {
			return nil, err
		}
		if len(readers) > 0 || change.Ref.ID().Group == api.Group || s.instanceKinds.IsInstance(change.Ref.ID()) {
			found = append(found, change)
		}
	}
	return found, nil
}

func unlessRefused(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// takeExample returns the example for the shapes of an instance, among those of a group. If the
// instance becomes that example, examine tries its changes and returns what is then to be shown.
func (s *session) takeExample(k key, group string, planned *preview.Lineage, shown *preview.Preview, examine func(*example) *preview.Preview) *example {
	shapeKey := group + " " + planned.Shape().Key() + " " + shown.Shape().Key()
	e := s.shapes[shapeKey]
	if e == nil {
		e = &example{}
		s.shapes[shapeKey] = e
	} else if e.instance != k && (!e.failing || planned.Failing) {
		return e
	}
	shown = examine(e)
	e.instance, e.shape, e.planned, e.message, e.failing = k, shown.Shape(), planned.Shape(), s.passedOn.Text(shown.Note()), planned.Failing
	return e
}

// previewed is a preview with the worlds that it was made in.
type previewed struct {
	*preview.Preview
	before, after *world
	// readSecrets is set when the live objects may hold a Secret's value.
	readSecrets bool
	// sameSecrets is set when those are the values that the new render has.
	sameSecrets bool
}

// shown compares with the live objects, where they are known and the plan is wrong about them.
func (p previewed) shown() previewed {
	if p.after.assumed == nil {
		p.Preview = p.AgainstLive()
	}
	return p
}

func (s *session) subjectOf(after *world) preview.Subject {
	return preview.Subject{After: after.evaluate(), Caches: after, Past: after.past(), PruneLimit: s.pruneLimit}
}

// preview tries with what the cluster has, and else with what the last render gave.
func (s *session) preview(r *result, stored, next *api.TemplateInstance, template *engine.Template) (p previewed, err error) {
	var applied *engine.Template
	if stored != nil {
		// Without it, the live objects say what was applied.
		applied, _ = s.cluster.Followed(stored)
	}
	attempt := func(stored, next *api.TemplateInstance, assumed map[object.Ref]*object.Live) (p previewed, err error) {
		p.after = s.newWorldAfter(next, template)
		p.after.assumed = assumed
		subject := s.subjectOf(p.after)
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
	objects := assumeApplied(&assumedStored.Status, before, s.instanceKinds)
	assumedNext.Status = assumedStored.Status
	return attempt(assumedStored, assumedNext, objects)
}

func (s *session) previewDeletion(k key, stored *api.TemplateInstance) error {
	template, _ := s.cluster.Followed(stored)
	w := s.newWorld(stored, template)
	p := preview.OfDeletion(stored, template, w)
	r := &result{template: engine.TemplateKey(stored), assumed: w.guessed != nil}
	s.results[k] = r
	r.example = s.takeExample(k, r.template.String(), &preview.Lineage{Preview: p}, p, func(e *example) *preview.Preview {
		e.diff = s.unified(k, previewed{Preview: p})
		return p
	})
	err := w.unreadable
	for _, change := range p.Objects {
		err = errors.Join(err, s.followSource(change), s.follow(change.Verb, change.Ref, nil))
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
