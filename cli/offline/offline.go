// Package offline drives the controller's engine with files in place of a cluster.
package offline

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/localcharts"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/redacttext"
	"github.com/templet-io/templet/render/charts"
	"github.com/templet-io/templet/render/pool"
)

// Options stand in for a cluster's facts and the controller's flags.
type Options struct {
	// Namespace is for input that names none.
	Namespace         string
	TrustedNamespaces []string
	// Recursive adds what instances render to the cluster, until nothing changes.
	Recursive        bool
	ShowSecrets      bool
	EmptyListOutputs bool
	Charts           charts.Options
	// LocalCharts stand in for those of the same name and version in any repository.
	LocalCharts localcharts.Set
	// KubeVersion replaces, and APIVersions adds to, Helm's built-in capabilities.
	KubeVersion string
	APIVersions []string
}

// Session holds one input. It is not safe for concurrent use.
type Session struct {
	options Options
	schemas *admission.Schemas
	pool    *pool.Pool
	// seeded is set for a test case.
	seeded bool

	documents []*manifestfiles.Document
	// loaded has an entry for each document.
	loaded []*entry
	// offerings and instanceKinds are the kinds that Templates have asked for so far.
	offerings     []*offering
	instanceKinds object.InstanceKinds
	// input is the cluster before anything is rendered.
	input         *cluster
	inputProblems manifestfiles.Problems

	renders  map[renderKey]renderAnswer
	charts   *charts.Memo
	admitted map[object.ID]admitAnswer
	// passedOn knows the Secret values that one instance may have handed to another.
	passedOn redacttext.Redactor
}

// Open loads documents as a cluster would admit them. The caller must call Close.
func Open(ctx context.Context, documents []*manifestfiles.Document, schemas *admission.Schemas, options Options) *Session {
	empty := &Session{options: options, schemas: schemas, pool: pool.New(1), charts: charts.NewMemo(options.Charts)}
	return empty.withInput(ctx, documents)
}

// withInput returns a session that shares only the options, the render process and the pulled charts.
func (s *Session) withInput(ctx context.Context, documents []*manifestfiles.Document) *Session {
	other := &Session{
		options: s.options, schemas: s.schemas, pool: s.pool, charts: s.charts,
		documents: documents, loaded: make([]*entry, len(documents)), instanceKinds: object.InstanceKinds{},
		renders: map[renderKey]renderAnswer{}, admitted: map[object.ID]admitAnswer{},
	}
	other.load(ctx)
	return other
}

// Close ends the render process.
func (s *Session) Close() { s.pool.Close() }

// Render returns the objects that the instances would apply. An instance that
// fails gives none, and a faulty input gives none at all.
func (s *Session) Render(ctx context.Context) ([]*unstructured.Unstructured, manifestfiles.Problems) {
	passes, problems := s.display(ctx)
	var objects []*unstructured.Unstructured
	for _, p := range passes {
		objects = append(objects, p.shown...)
	}
	return objects, append(problems, s.warnOfFields(ctx, passes)...)
}

// Outputs returns each instance with the outputs in its status,
// read from the live objects in the input. What is unresolved is a warning.
func (s *Session) Outputs(ctx context.Context) ([]*unstructured.Unstructured, manifestfiles.Problems) {
	passes, problems := s.display(ctx)
	var instances []*unstructured.Unstructured
	for _, p := range passes {
		if p.rendered {
			instance, unresolved := s.outputs(p)
			instances, problems = append(instances, instance), append(problems, unresolved...)
		}
	}
	return instances, problems
}

// Count returns how many Templates the input holds, and how many instances of each kind.
func (s *Session) Count() (templates int, instances map[string]int) {
	instances = map[string]int{}
	for _, e := range s.input.instances() {
		instances[e.ref.Kind]++
	}
	return len(s.input.templates()), instances
}

func (s *Session) display(ctx context.Context) ([]*pass, manifestfiles.Problems) {
	if s.inputProblems.Errors() > 0 {
		return nil, s.inputProblems
	}
	// A rendered Template may yet show a fault in the input.
	c, passes := s.settle(ctx)
	if s.inputProblems.Errors() > 0 {
		return nil, s.inputProblems
	}
	problems := slices.Concat(s.inputProblems, s.kindProblems(c))
	s.mask(ctx, passes)
	for _, p := range passes {
		problems = append(problems, s.failuresOf(p)...)
	}
	return passes, problems
}

// kindProblems finds what keeps an object of a kind from being rendered.
func (s *Session) kindProblems(c *cluster) manifestfiles.Problems {
	hasObjects := func(o *offering) bool {
		return slices.ContainsFunc(c.entries, func(e *entry) bool { return e.ref.ID().Is(o.Group, o.Kind) })
	}
	return slices.Concat(s.obstacles(hasObjects), s.strangers(c))
}

func (s *Session) failuresOf(p *pass) (problems manifestfiles.Problems) {
	for _, failure := range p.failures {
		problems = append(problems, s.problem(p, failure))
	}
	return problems
}
