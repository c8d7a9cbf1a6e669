// Package offline drives the controller's engine with files in place of a cluster.
package offline

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/cli/admission"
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
	// KubeVersion replaces, and APIVersions adds to, Helm's built-in capabilities.
	KubeVersion string
	APIVersions []string
}

// Session holds one input. It is not safe for concurrent use.
type Session struct {
	options Options
	schemas *admission.Schemas
	pool    *pool.Pool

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
	s := &Session{
		options: options, schemas: schemas, pool: pool.New(1),
		renders: map[renderKey]renderAnswer{}, charts: charts.NewMemo(options.Charts), admitted: map[object.ID]admitAnswer{},
	}
	s.load(ctx, documents)
	return s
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
	return objects, problems
}

// Outputs returns a TemplateInstance with status.outputs for each instance,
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

// Count returns how many objects of one of the API's kinds the input holds.
func (s *Session) Count(kind string) int { return len(s.input.ours(kind)) }

func (s *Session) display(ctx context.Context) ([]*pass, manifestfiles.Problems) {
	problems := s.inputProblems
	if problems.Errors() > 0 {
		return nil, problems
	}
	_, passes := s.settle(ctx)
	s.mask(ctx, passes)
	for _, p := range passes {
		for _, failure := range p.failures {
			problems = append(problems, s.problem(p, failure))
		}
	}
	return passes, problems
}
