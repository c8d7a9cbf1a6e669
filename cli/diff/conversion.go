package diff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
)

// Effects is what would follow a conversion, apart from new objects that run nothing.
type Effects struct {
	// Changes are such as "recreate Job shop/migrate". Cause says why, and what to do about it.
	Changes []string
	Cause   string
	Failure string
	// OtherInputs is set when it took a render to tell, and that is known to have started from what is applied.
	OtherInputs bool
}

// OfConversion previews an instance with the Template, the spec and the metadata of the one that is to take over from it.
func OfConversion(ctx context.Context, cluster *live.Cluster, giver, heir *api.TemplateInstance, options Options) (Effects, error) {
	s, err := newSession(ctx, cluster, options)
	if err != nil {
		return Effects{}, err
	}
	defer s.pool.Close()
	// The objects and the records are still under the giver's key and UID.
	next := new(*giver)
	next.Spec, next.Labels, next.Annotations = heir.Spec, heir.Labels, heir.Annotations
	effects, err := s.effectsOf(giver, next)
	for _, entry := range giver.Status.RenderedResources {
		if id := object.RefOf(entry).ID(); err == nil && len(effects.Changes) == 0 && s.instanceKinds.IsInstance(id) {
			effects.Changes, err = s.changesInChild(id.Key(), object.KeyOf(heir))
			effects.Cause = "the Template of its child " + live.Label(id.Key()) + " reads labels or annotations, among which the parent's marks change: " +
				"have that Template read only those that it needs, and none if it has hooks"
		}
	}
	return effects, err
}

// changesInChild leaves out a child that the caller may not read.
func (s *session) changesInChild(k, parent key) ([]string, error) {
	child, err := s.cluster.Instance(k)
	if child == nil {
		return nil, unlessRefused(err)
	}
	template, err := s.cluster.Followed(child)
	if template == nil || !template.Usage.Labels && !template.Usage.Annotations {
		return nil, unlessRefused(err)
	}
	next := new(*child)
	next.Labels, next.Annotations = map[string]string{}, map[string]string{}
	maps.Copy(next.Labels, child.Labels)
	maps.Copy(next.Annotations, child.Annotations)
	next.Labels[api.LabelInstanceUID], next.Labels[api.LabelInstanceKind], next.Annotations[api.AnnotationInstanceRef] = "another", parent.Kind, parent.String()
	effects, err := s.effectsOf(child, next)
	return effects.Changes, unlessRefused(err)
}

func (s *session) effectsOf(stored, next *api.TemplateInstance) (effects Effects, err error) {
	template, err := s.templateFor(stored, next)
	if template == nil {
		return effects, cmp.Or(err, fmt.Errorf("%s %s: %w", api.KindTemplate, engine.TemplateKey(next), live.ErrNotFound))
	}
	// It is no new TemplateInstance, which such a Template would refuse.
	next = template.Inherit(next, stored)
	next.Status.ResolvedTemplateRef = &api.ResolvedTemplate{Namespace: template.Namespace, Name: template.Name}
	if preview.IsLeftAlone(template, stored, next) {
		return effects, nil
	}
	// Without it, the live objects say what was applied.
	applied, _ := s.cluster.Followed(stored)
	isUpToDate := applied != nil && stored.Status.AppliedSpec == engine.SpecOf(stored, applied).String()
	if isUpToDate && s.sameInputs(s.evaluate(stored, applied), s.evaluate(next, template)) {
		return effects, nil
	}
	var r result
	p, err := s.preview(&r, stored, next, template)
	if err != nil || p.Unchanged {
		return effects, err
	}
	if p.Failure != nil {
		return Effects{Failure: p.Failure.Message}, nil
	}
	effects = Effects{Cause: causeOfChanges(stored, next, isUpToDate), OtherInputs: isUpToDate || !r.assumed}
	for _, change := range p.Objects {
		if disturbs(change, &stored.Status) {
			effects.Changes = append(effects.Changes, fmt.Sprintf("%s %s", change.Verb, change.Ref))
		}
	}
	return effects, nil
}

// sameInputs needs no render, and so no chart. Both sides get the same stand-ins for what the caller may not read.
func (s *session) sameInputs(before, after *engine.Evaluation) bool {
	return before.Through(s.ctx, engine.CheckBlockers) && after.Through(s.ctx, engine.CheckBlockers) && before.Inputs.Digest == after.Inputs.Digest
}

// disturbs is false for a new object that runs nothing, and for a prune that is under way or held already.
func disturbs(change preview.ObjectChange, status *api.InstanceStatus) bool {
	if change.Verb == plan.Create {
		return object.RunsToEnd(change.Ref)
	}
	return change.After != nil || change.Verb == preview.Run || !slices.ContainsFunc(status.RenderedResources, func(entry api.RenderedResource) bool {
		return object.RefOf(entry).ID() == change.Ref.ID() && inventory.Parse(entry).Leaving
	})
}

func causeOfChanges(stored, next *api.TemplateInstance, isUpToDate bool) string {
	switch from, to := engine.TemplateKey(stored), engine.TemplateKey(next); {
	case !isUpToDate:
		return "it is frozen on an old revision, or has yet to apply a change: let it apply that first, as by an edit of a parameter, " +
			"or keep the kind's Template at sync.mode: off until it has been converted"
	case from != to:
		return fmt.Sprintf("Template %s renders differently from %s: make the two the same, convert, and make the change afterwards", to, from)
	}
	return "its Template reads a label or an annotation, or takes a value in a form, that the new object would not have: change that on the old object first"
}
