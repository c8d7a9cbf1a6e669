package instance

import (
	"context"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

// Preview implements rollout.Instances. It runs beside the instance's passes, and shares no memory with them.
func (r *Reconciler) Preview(
	ctx context.Context, instance *api.TemplateInstance, template *engine.Template, reads *informers.Subscription,
) (*preview.Lineage, func(), error) {
	all := family{reconciler: r, ctx: ctx, reads: reads}
	subject, dryRun, err := all.Subject(instance, instance, template)
	if err != nil {
		return nil, nil, err
	}
	p, err := preview.Of(ctx, subject)
	if err != nil {
		return nil, nil, err
	}
	lineage, err := p.WithChildren(ctx, all)
	return lineage, func() {
		dryRun(p)
		lineage.DryRunChildren()
	}, err
}

// family is the preview.Family that reads the caches.
type family struct {
	reconciler *Reconciler
	ctx        context.Context
	reads      *informers.Subscription
}

func (f family) Instance(k object.Key) *api.TemplateInstance {
	return f.reconciler.config.Instances.Get(k)
}

func (f family) Kind(k object.Key) *kinds.Kind { return f.reconciler.config.Instances.Kind(k) }

// Followed gives the newest revision in place of one that is not stored, since the instance gets no other.
func (f family) Followed(instance *api.TemplateInstance) (*engine.Template, error) {
	current, followed, unknown := f.revisionsOf(instance)
	switch {
	case isPending(unknown):
		return nil, unknown
	case unknown != nil:
		return current, nil
	}
	return followed, nil
}

func (f family) revisionsOf(instance *api.TemplateInstance) (current, followed *engine.Template, unknown error) {
	if current = f.reconciler.config.Templates.Get(engine.TemplateKey(instance)); current != nil {
		followed, unknown = f.reconciler.config.Rollouts.At(current, current.Followed(&instance.Status))
	}
	return current, followed, unknown
}

func (f family) Subject(stored, next *api.TemplateInstance, template *engine.Template) (preview.Subject, func(*preview.Preview), error) {
	r, ctx, k := f.reconciler, f.ctx, object.KeyOf(stored)
	state := r.state(k)
	if state == nil {
		return preview.Subject{}, nil, object.ErrPending
	}
	evaluate := func(instance *api.TemplateInstance, at *engine.Template) (*engine.Evaluation, *world) {
		w := r.newWorld(ctx, k, state, f.reads, instance, &instance.Status, &memory{})
		// The rollout asks again by itself, and a waiter that never comes would keep the chart in the cache.
		w.template, w.asker.Name, w.asker.Wake = at, "preview of "+k.String(), nil
		return w.evaluate(), w
	}
	after, w := evaluate(next, template)
	executor := execute.Executor{Client: r.config.ApplyClient, Cluster: w}
	subject := preview.Subject{Past: engine.Past{Records: w.records, Find: executor.Find}, After: after, Caches: listedOnly{w}}
	subject.Read = func(ref object.Ref) (*object.Live, error) { return w.Uncached(ctx, ref) }
	if current, followed, unknown := f.revisionsOf(stored); current != nil {
		if subject.Failing = engine.WasFailing(stored, current); unknown == nil {
			subject.Before, _ = evaluate(stored, followed)
		}
	}
	return subject, func(p *preview.Preview) { p.DryRun(ctx, executor, false) }, nil
}

// listedOnly starts no watch for a kind that only the new revision renders.
type listedOnly struct{ *world }

func (l listedOnly) Rendered(ref object.Ref) (*object.Live, error) {
	if !slices.Contains(l.instance.Status.TrackedGVKs, trackedKind(ref)) {
		// An object that is only rendered in another version is still there.
		stored, listed := inventory.Find(l.instance.Status.RenderedResources, ref.ID())
		if !listed {
			return nil, nil
		}
		ref = stored
	}
	return l.world.Rendered(ref)
}
