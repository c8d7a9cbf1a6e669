package offline

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/cli/standin"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
)

// errNoChart stands for a failure that the pass has recorded, with its place in the input.
var errNoChart = errors.New("the chart cannot be pulled")

func (p *pass) Template(key object.Key) *engine.Template {
	found := p.cluster.find(live.Own(api.KindTemplate, key))
	if found == nil || found.template == nil || !found.usable() {
		return nil
	}
	p.template = found
	return found.template
}

func (p *pass) NamespaceLabels(name string) (map[string]string, error) {
	return p.cluster.find(namespaceRef(name)).stored.GetLabels(), nil
}

func (p *pass) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	return !p.cluster.scopes.clusterScoped(kind), nil
}

// CheckEditRole allows every kind, since only a cluster knows its roles.
func (*pass) CheckEditRole(object.Ref) error { return nil }

// IsNamespaced takes a lookup's word for a custom kind whose CRD is not in the input.
func (p *pass) IsNamespaced(lookup object.Ref) (bool, error) {
	if _, defined := p.cluster.scopes[lookup.GVK().GroupKind()]; !defined && lookup.ID().IsCustom() {
		return lookup.Namespace != "", nil
	}
	return p.Namespaced(lookup.GVK())
}

// Read notes the sources that it does not find. A lookup reads the input, and nothing that
// was rendered from it: a render that found its own result would never settle.
func (p *pass) Read(ref object.Ref, purpose standin.Purpose) ([]*unstructured.Unstructured, error) {
	if purpose == standin.Lookup {
		return p.session.input.read(ref), nil
	}
	found := p.cluster.read(ref)
	if len(found) == 0 && purpose == standin.Source {
		p.misses[miss{kind: ref.Kind, name: ref.Name}] = true
	}
	for _, u := range found {
		p.cluster.addOutputs(u)
	}
	return found, nil
}

func (p *pass) Objects() engine.Objects {
	if p.subject == p.template {
		return nil
	}
	return p
}

func (p *pass) Own(ctx context.Context, ref object.Ref, visit func(*unstructured.Unstructured) error) error {
	return p.Readable(ctx, ref, func(u *unstructured.Unstructured) error {
		if u.GetAnnotations()[api.AnnotationInstanceRef] != marks.OwnerOf(p.Owner, "").Ref() {
			return nil
		}
		return visit(u)
	})
}

func (p *pass) Outputs(*engine.Inputs) engine.Outputs { return p.outputs }

func (p *pass) Instance(key object.Key) *api.TemplateInstance {
	ref := live.Own(api.KindInstance, key)
	if kind := schema.ParseGroupKind(key.Kind); key.Kind != "" {
		// Any version finds it.
		ref.APIVersion, ref.Kind = kind.Group+"/", kind.Kind
	}
	if e := p.cluster.find(ref); e != nil {
		return e.instance
	}
	return nil
}

// renderKey saves a render in each round whose inputs are the same, and so keeps its random values.
type renderKey struct {
	subject object.ID
	digest  string
	// kinds counts the served ones, since a render looks for Secret values in their objects.
	kinds int
}

type renderAnswer struct {
	result render.Result
	// input repeats the render.
	input render.Input
	err   error
}

func (p *pass) Render(ctx context.Context, inputs *engine.Inputs) (render.Result, error) {
	s := p.session
	rendering, err := inputs.Prepare(ctx, p)
	if err != nil {
		p.failPull(err)
		return render.Result{}, errNoChart
	}
	rendering.Input.Random.Seed = p.seed()
	key := renderKey{subject: p.subject.ref.ID(), digest: inputs.Identity(), kinds: len(s.instanceKinds)}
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

func (p *pass) Capabilities() (external.Capabilities, error) {
	return p.session.options.Capabilities(), nil
}

const repositoryPath = "spec.helm.chart.repository"

// failPull points the failure of a pull to its place in the Template.
func (p *pass) failPull(err error) {
	credentials, aboutSecret := errors.AsType[*engine.CredentialsError](err)
	secretRef := p.template.at(repositoryPath + ".auth.secretRef")
	switch {
	case !aboutSecret:
		p.failf(p.template.at(repositoryPath), "%v", err)
	case errors.Is(err, engine.ErrNoSecret):
		p.absentf(secretRef, "%s, which opens the chart's repository, is not in the input", credentials.Secret)
	default:
		p.failf(secretRef, "%s: %v", credentials.Secret, credentials.Err)
	}
}
