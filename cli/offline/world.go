package offline

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretdata"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/resolve"
)

// errNoChart stands for a failure that the pass has recorded, with its place in the input.
var errNoChart = errors.New("the chart cannot be pulled")

// world is the engine.World and engine.Source of one pass.
type world struct {
	session *Session
	pass    *pass
	sources *reader
	// outputs are those that an earlier round has found in the input.
	outputs engine.Outputs
}

func templateRef(key object.Key) object.Ref {
	return object.Ref{APIVersion: api.GroupVersion, Kind: api.KindTemplate, Namespace: key.Namespace, Name: key.Name}
}

func (w *world) Template(key object.Key) *engine.Template {
	found := w.pass.cluster.find(templateRef(key))
	if found == nil || found.template == nil || !found.usable() {
		return nil
	}
	w.pass.template = found
	return found.template
}

func (w *world) NamespaceLabels(name string) (map[string]string, error) {
	return w.pass.cluster.find(namespaceRef(name)).stored.GetLabels(), nil
}

func (w *world) Sources() resolve.Reader {
	w.sources = &reader{cluster: w.pass.cluster, misses: map[miss]bool{}}
	return w.sources
}

// Generated takes the values from the instance's Secret if that is in the input.
func (w *world) Generated(context.Context, []api.ParameterDefinition) (engine.Generated, error) {
	generated := engine.Generated{Values: map[string]string{}}
	if secret := w.pass.cluster.find(engine.GeneratedSecret(w.pass.instance)); secret != nil {
		// Admission has reported a value that is not base64.
		data, _ := secretdata.Decode(secret.stored.Object)
		for name, value := range data {
			generated.Values[name] = string(value)
		}
	}
	return generated, nil
}

func (w *world) Outputs(*engine.Inputs) engine.Outputs { return w.outputs }

func (w *world) ClusterScoped(kind schema.GroupVersionKind) bool {
	return w.pass.cluster.scopes.clusterScoped(kind)
}

func (w *world) Instance(key object.Key) *api.TemplateInstance {
	return w.pass.cluster.instance(key.Namespace, key.Name)
}

// renderKey lets random values stay the same from one round to the next.
type renderKey struct {
	subject object.ID
	digest  string
}

type renderAnswer struct {
	result render.Result
	// input repeats the render.
	input render.Input
	err    error
}

func (w *world) Render(ctx context.Context, inputs *engine.Inputs) (render.Result, error) {
	s, p := w.session, w.pass
	rendering, err := inputs.Prepare(ctx, w)
	if err != nil {
		p.failPull(err)
		return render.Result{}, errNoChart
	}
	key := renderKey{subject: p.subject.ref.ID(), digest: inputs.Identity()}
	answer, known := s.renders[key]
	if known {
		inputs.TakeAnswers(answer.input.Answers)
	} else {
		answer.result, answer.err = rendering.Run(ctx, s.pool)
		answer.input = rendering.Input
		s.renders[key] = answer
	}
	p.input = answer.input
	return answer.result, answer.err
}
