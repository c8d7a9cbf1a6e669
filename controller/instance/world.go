package instance

import (
	"cmp"
	"context"
	"slices"

	"github.com/templet-io/templet/controller/instance/records"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/renders"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

// world is the cluster as one pass reads it: the engine.World of its evaluation,
// and the execute.Cluster of its plans. Whatever it reads wakes the instance when it changes.
type world struct {
	// Subscription follows the rendered objects. Kinds and namespaces are read
	// through inputs instead, since a change in them concerns the apply path alone.
	*informers.Subscription
	engine.Namespaces
	inputs *informers.Subscription

	config   *Config
	state    *state
	instance *api.TemplateInstance
	// template is the instance's, at the revision that it is evaluated with.
	template *engine.Template
	memory   *memory
	// sources reads the instance's, and platform the Template's.
	sources, platform *informers.Sources
	records           *records.Store
	asker             renders.Asker
	// extract gives the outputs as the status writer would.
	extract func(*engine.Template) engine.Outputs
}

// newWorld reads outputs from status, which a pass keeps up to date.
func (r *Reconciler) newWorld(
	ctx context.Context, k object.Key, state *state, inputs *informers.Subscription, instance *api.TemplateInstance, status *api.InstanceStatus, memory *memory,
) *world {
	w := &world{
		Subscription: state.rendered, Namespaces: ownapi.Namespaces{Subscription: inputs}, inputs: inputs,
		config: &r.config, state: state, instance: instance, memory: memory,
		sources: inputs.Sources(ctx, k.Namespace, instance.Spec.ServiceAccountRef), platform: inputs.Sources(ctx, "", nil),
		records: records.Open(r.config.ApplyClient, r.config.Namespace, instance, status, inputs, &memory.drafts),
		extract: func(template *engine.Template) engine.Outputs {
			return state.writer.Extract(template, instance, status).Values
		},
	}
	w.asker = renders.Asker{
		Name: "instance " + k.String(), Generation: instance.Generation, LastFailure: &memory.lastFailure,
		Subscription: inputs, Wake: func() { r.ApplyQueue.Add(k) }, Objects: lookups{w},
	}
	return w
}

func (w *world) evaluate() *engine.Evaluation {
	evaluation := engine.Evaluate(w.instance, w.config.TrustedNamespaces, w)
	evaluation.ReadFixed = func(ctx context.Context) (engine.Fixed, error) { return w.records.Fixed(ctx, w.Uncached) }
	return evaluation
}

func (w *world) Template(object.Key) *engine.Template { return w.template }

func (w *world) Instance(key object.Key) *api.TemplateInstance {
	return w.config.Instances.Get(key)
}

func (w *world) InstanceKinds() object.InstanceKinds { return w.config.InstanceKinds() }

func (w *world) Sources() resolve.Reader { return w.sources }

func (w *world) PlatformSources() resolve.Reader { return w.platform }

// unwatchedSource says why a change of a source could be missed.
func (w *world) unwatchedSource() error { return cmp.Or(w.sources.Unwatched, w.platform.Unwatched) }

func (w *world) Generated(ctx context.Context, definitions []api.ParameterDefinition) (engine.Generated, error) {
	return w.records.Values(ctx, definitions)
}

func (w *world) Outputs(inputs *engine.Inputs) engine.Outputs { return w.extract(inputs.Template) }

func (w *world) Render(ctx context.Context, inputs *engine.Inputs) (render.Result, error) {
	return w.config.Renderer.Render(ctx, inputs, w.asker)
}

func (w *world) Rendered(ref object.Ref) (*object.Live, error) {
	return w.state.cached(ref, plansByContent(w.template, &w.instance.Status, ref))
}

func (w *world) Resource(kind schema.GroupVersionKind) (object.Resource, error) {
	return w.inputs.Resource(kind)
}

// ClusterScoped goes by the inventory while the kind's API cannot be asked, so that an object keeps its identity.
func (w *world) ClusterScoped(kind schema.GroupVersionKind) bool {
	if resource, err := w.Resource(kind); err == nil {
		return !resource.Namespaced
	}
	return slices.ContainsFunc(w.instance.Status.RenderedResources, func(entry api.RenderedResource) bool {
		return entry.Namespace == "" && object.RefOf(entry).ID().Is(kind.Group, kind.Kind)
	})
}

// Terminating is false when the cache cannot tell; the server's refusal then does.
func (w *world) Terminating(name string) bool {
	namespace, _ := w.inputs.Namespace(name)
	return namespace != nil && namespace.Terminating
}
