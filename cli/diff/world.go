package diff

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretdata"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/charts"
	"github.com/templet-io/templet/resolve"
)

// world is the engine.World and engine.Source of one evaluation, and the execute.Cluster of its preview.
type world struct {
	session  *Session
	instance *api.TemplateInstance
	template *engine.Template
	// assumed stands in for the live objects, unless it is nil.
	assumed map[object.Ref]*object.Live

	// input is what was last rendered.
	input render.Input
	// guessed is the first refusal that was made up for, and unreadable the first error that could not be.
	// Neither says anything about what the controller would meet.
	guessed, unreadable error
}

func (s *Session) newWorld(instance *api.TemplateInstance, template *engine.Template) *world {
	return &world{session: s, instance: instance, template: template}
}

func (s *Session) evaluate(instance *api.TemplateInstance, template *engine.Template) *engine.Evaluation {
	return s.newWorld(instance, template).evaluate()
}

func (w *world) evaluate() *engine.Evaluation {
	return engine.Evaluate(w.instance, w.session.options.TrustedNamespaces, w)
}

// needs notes an error that ends the preview.
func (w *world) needs(err error) error {
	if !errors.Is(err, object.ErrUnknownKind) {
		w.unreadable = cmp.Or(w.unreadable, err)
	}
	return err
}

// guesses notes a refusal that can be made up for, and reports whether err is one.
func (w *world) guesses(err error) bool {
	if apierrors.IsForbidden(err) {
		w.guessed = cmp.Or(w.guessed, err)
	}
	return apierrors.IsForbidden(err)
}

func (w *world) Template(key) *engine.Template { return w.template }

func (w *world) Instance(k object.Key) *api.TemplateInstance {
	if k.Name == "" {
		return nil
	}
	// One that cannot be read is neither a parent nor an owner.
	instance, _ := w.session.reads.instance(w.session.ctx, k)
	return instance
}

func (w *world) NamespaceLabels(name string) (map[string]string, error) {
	labels, err := w.session.namespaceLabels(name)
	return labels, w.needs(err)
}

func (s *Session) namespaceLabels(name string) (map[string]string, error) {
	if labels, applied := s.namespaces[name]; applied {
		return labels, nil
	}
	found, err := s.reads.read(s.ctx, object.Ref{APIVersion: "v1", Kind: "Namespace", Name: name})
	if len(found) == 0 {
		return map[string]string{corev1.LabelMetadataName: name}, err
	}
	return found[0].GetLabels(), nil
}

func (w *world) Sources() resolve.Reader { return sources{w} }

// Generated leaves the values that it cannot read to the engine's stand-ins.
func (w *world) Generated(ctx context.Context, _ []api.ParameterDefinition) (engine.Generated, error) {
	generated := engine.Generated{Values: map[string]string{}}
	found, err := w.session.reads.read(ctx, engine.GeneratedSecret(w.instance))
	if len(found) == 0 && !w.guesses(err) {
		return generated, w.needs(err)
	}
	for _, secret := range found {
		// The server admits only base64.
		data, _ := secretdata.Decode(secret.Object)
		for name, value := range data {
			generated.Values[name] = string(value)
		}
		generated.Salt = secret.GetAnnotations()[engine.AnnotationSalt]
	}
	return generated, nil
}

func (w *world) Outputs(*engine.Inputs) engine.Outputs { return w.instance.Status.Outputs }

func (w *world) Render(ctx context.Context, inputs *engine.Inputs) (render.Result, error) {
	rendering, err := inputs.Prepare(ctx, w)
	if err != nil {
		return render.Result{}, err
	}
	defer func() { w.input = rendering.Input }()
	return rendering.Run(ctx, w.session.pool)
}

// find takes an object that the caller may not read for one without random values.
func (w *world) find(ctx context.Context, snapshot *plan.Snapshot, ref object.Ref) ([]*plan.Reading, error) {
	found, err := execute.Executor{Client: w.session.cluster.Client, Cluster: w}.Find(ctx, snapshot, ref)
	return found, unlessRefused(err)
}

func (w *world) Secret(ctx context.Context, ref object.Ref) (map[string]any, error) {
	found, err := w.session.reads.read(ctx, ref)
	if len(found) == 0 {
		return nil, cmp.Or(w.needs(err), engine.ErrNoSecret)
	}
	return found[0].Object, nil
}

func (w *world) Fetch(ctx context.Context, from charts.Source, credentials charts.Credentials) ([]byte, error) {
	return w.session.charts.Fetch(ctx, from, credentials)
}

func (w *world) Capabilities() (external.Capabilities, error) {
	capabilities, err := w.session.reads.capabilities()
	return capabilities, w.needs(err)
}

func (w *world) Objects() engine.Objects { return lookups{w} }

func (w *world) ClusterScoped(kind schema.GroupVersionKind) bool {
	resource, err := w.Resource(kind)
	return err == nil && !resource.Namespaced
}

func (w *world) Resource(kind schema.GroupVersionKind) (object.Resource, error) {
	return w.session.cluster.Resource(kind)
}

func (w *world) AnyResource(kind schema.GroupVersionKind) (object.Resource, error) {
	return w.Resource(kind)
}

func (w *world) Rendered(ref object.Ref) (*object.Live, error) {
	// An object that the inventory lacks is not the instance's, so it takes no request.
	if stored, listed := inventory.Find(w.instance.Status.RenderedResources, ref.ID()); listed {
		return w.listed(stored)
	}
	return nil, nil
}

func (w *world) listed(ref object.Ref) (*object.Live, error) {
	if w.assumed != nil {
		return w.assumed[ref], nil
	}
	found, err := w.session.reads.rendered.Get(w.session.ctx, ref)
	if w.guesses(err) {
		return nil, err
	}
	return found, w.needs(err)
}

// Terminating leaves it to the dry run to tell.
func (*world) Terminating(string) bool { return false }

// Applied is never called, since a preview applies nothing.
func (*world) Applied(_ object.Ref, answer *unstructured.Unstructured) *object.Live {
	return object.NewRenderedLive(answer)
}
