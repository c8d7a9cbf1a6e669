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
)

// Preview implements rollout.Instances. It runs beside the instance's passes, and shares no memory with them.
func (r *Reconciler) Preview(
	ctx context.Context, instance *api.TemplateInstance, template *engine.Template, reads *informers.Subscription,
) (*preview.Preview, func(), error) {
	k := object.KeyOf(instance)
	state := r.state(k)
	if state == nil {
		return nil, nil, object.ErrPending
	}
	evaluate := func(at *engine.Template) (*engine.Evaluation, *world) {
		w := r.newWorld(ctx, k, state, reads, instance, &instance.Status, &memory{})
		// The rollout asks again by itself, and a waiter that never comes would keep the chart in the cache.
		w.template, w.asker.Name, w.asker.Wake = at, "preview of "+k.String(), nil
		return engine.Evaluate(instance, r.config.TrustedNamespaces, w), w
	}
	after, w := evaluate(template)
	executor := execute.Executor{Client: r.config.ApplyClient, Cluster: w}
	subject := preview.Subject{Past: engine.Past{Records: w.records, Find: executor.Find}, After: after, Caches: listedOnly{w}, Failing: engine.WasFailing(instance, template)}
	subject.Read = func(ref object.Ref) (*object.Live, error) { return w.Uncached(ctx, ref) }
	if followed, unknown := r.config.Rollouts.At(template, template.Followed(&instance.Status)); unknown == nil {
		subject.Before, _ = evaluate(followed)
	}
	p, err := preview.Of(ctx, subject)
	return p, func() { p.DryRun(ctx, executor, false) }, err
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
