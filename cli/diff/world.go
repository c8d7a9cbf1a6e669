package diff

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/cli/standin"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
	"github.com/templet-io/templet/render"
)

// world is the engine.World and engine.Source of one evaluation, and the execute.Cluster of its preview.
type world struct {
	standin.World
	session  *session
	template *engine.Template
	// assumed stands in for the live objects, unless it is nil.
	assumed map[object.Ref]*object.Live

	// input is what was last rendered.
	input render.Input
	// guessed is the first refusal that was made up for, and unreadable the first error that could not be.
	// Neither says anything about what the controller would meet.
	guessed, unreadable error
}

func (s *session) newWorld(instance *api.TemplateInstance, template *engine.Template) *world {
	w := &world{session: s, template: template}
	w.World = standin.World{Store: w, Memo: s.charts, Owner: instance, Kinds: s.instanceKinds}
	return w
}

func (s *session) evaluate(instance *api.TemplateInstance, template *engine.Template) *engine.Evaluation {
	return s.newWorld(instance, template).evaluate()
}

func (w *world) evaluate() *engine.Evaluation {
	return engine.Evaluate(w.Owner, w.session.options.TrustedNamespaces, w)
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

// Read reads as the caller, whatever the instance's serviceAccountRef. Of what the caller may not read, a generated
// value or what lookup asks for is taken to be absent, and a secretKeyRef gets a stand-in.
func (w *world) Read(ref object.Ref, purpose standin.Purpose) ([]*unstructured.Unstructured, error) {
	found, err := w.session.cluster.Read(ref)
	switch purpose {
	case standin.GeneratedValues, standin.Lookup:
		if w.guesses(err) {
			return nil, nil
		}
	case standin.Source:
		if data := w.standInData(ref); len(data) > 0 && w.guesses(err) {
			return []*unstructured.Unstructured{{Object: map[string]any{"data": data}}}, nil
		}
	}
	return found, w.needs(err)
}

// standInData has each key that the instance's parameters take from a Secret.
func (w *world) standInData(ref object.Ref) map[string]any {
	data := map[string]any{}
	for _, from := range w.template.SourcesOf(w.Owner) {
		if ref.Kind == "Secret" && from.SecretKeyRef != nil && from.SecretKeyRef.Name == ref.Name {
			data[from.SecretKeyRef.Key] = base64.StdEncoding.EncodeToString([]byte("unreadable0secret0value"))
		}
	}
	return data
}

func (w *world) Template(key) *engine.Template { return w.template }

func (w *world) Instance(k object.Key) *api.TemplateInstance {
	if k.Name == "" {
		return nil
	}
	// One that cannot be read is neither a parent nor an owner.
	instance, _ := w.session.cluster.Instance(k)
	return instance
}

func (w *world) NamespaceLabels(name string) (map[string]string, error) {
	labels, err := w.session.namespaceLabels(name)
	return labels, w.needs(err)
}

func (s *session) namespaceLabels(name string) (map[string]string, error) {
	if labels, applied := s.namespaces[name]; applied {
		return labels, nil
	}
	found, err := s.cluster.Read(object.Ref{APIVersion: "v1", Kind: "Namespace", Name: name})
	if len(found) == 0 {
		return map[string]string{corev1.LabelMetadataName: name}, err
	}
	return found[0].GetLabels(), nil
}

func (w *world) Outputs(*engine.Inputs) engine.Outputs { return w.Owner.Status.Outputs }

func (w *world) Render(ctx context.Context, inputs *engine.Inputs) (render.Result, error) {
	rendering, err := inputs.Prepare(ctx, w)
	if err != nil {
		return render.Result{}, err
	}
	if err := w.checkArchive(rendering, inputs); err != nil {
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

func (w *world) Capabilities() (external.Capabilities, error) {
	capabilities, err := w.session.capabilities()
	return capabilities, w.needs(err)
}

func (w *world) Objects() engine.Objects { return w }

func (w *world) Own(ctx context.Context, wanted object.Ref, visit func(*unstructured.Unstructured) error) error {
	for _, entry := range w.Owner.Status.RenderedResources {
		ref := object.RefOf(entry)
		if !engine.Asks(wanted, ref) {
			continue
		}
		ref.APIVersion = wanted.APIVersion
		err := w.Readable(ctx, ref, func(u *unstructured.Unstructured) error {
			if u.GetLabels()[api.LabelInstanceUID] != string(w.Owner.UID) {
				return nil
			}
			return visit(u)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *world) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	resource, err := w.Resource(kind)
	return resource.Namespaced, err
}

// CheckEditRole cannot tell if the caller may not read the role, or if the kind is yet to be defined.
func (w *world) CheckEditRole(ref object.Ref) error {
	resource, kindErr := w.Resource(ref.GVK())
	if rules, known := w.session.editRules(); known && kindErr == nil {
		return rbac.CheckRead(rules, resource, ref)
	}
	return nil
}

func (s *session) editRules() (rules rbac.Rules, known bool) {
	found, err := s.cluster.Read(rbac.EditRole())
	for _, role := range found {
		rules = rbac.RulesOf(role)
	}
	return rules, err == nil
}

func (w *world) Resource(kind schema.GroupVersionKind) (object.Resource, error) {
	if resource, pending := w.session.pendingResource(kind); pending {
		return resource, nil
	}
	return w.session.cluster.Resource(kind)
}

func (w *world) AnyResource(kind schema.GroupVersionKind) (object.Resource, error) {
	return w.Resource(kind)
}

func (w *world) Rendered(ref object.Ref) (*object.Live, error) {
	// An object that the inventory lacks is not the instance's, so it takes no request.
	ref, listed := inventory.Find(w.Owner.Status.RenderedResources, ref.ID())
	if !listed {
		return nil, nil
	}
	if w.assumed != nil {
		return w.assumed[ref], nil
	}
	found, err := w.session.cluster.Rendered(ref)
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
