package instance

import (
	"context"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/controller/instance/writer"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/metrics"
)

// oneInstance is the client of a server with one instance.
type oneInstance struct {
	dynamic.NamespaceableResourceInterface
	instance api.TemplateInstance
	writes   int
}

func (o *oneInstance) Resource(schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return o
}

func (o *oneInstance) Namespace(string) dynamic.ResourceInterface { return o }

func (o *oneInstance) UpdateStatus(_ context.Context, u *unstructured.Unstructured, _ metav1.UpdateOptions) (*unstructured.Unstructured, error) {
	o.instance.Status = *u.Object["status"].(*api.InstanceStatus)
	o.writes++
	return u, nil
}

type cacheOf struct{ server *oneInstance }

func (c cacheOf) Get(object.Key) *api.TemplateInstance { return api.Clone(&c.server.instance) }
func (cacheOf) Kind(object.Key) *kinds.Kind            { return nil }
func (cacheOf) Wrote(*unstructured.Unstructured)       {}
func (cacheOf) WroteInstance(*api.TemplateInstance)    {}
func (cacheOf) Read(*unstructured.Unstructured)        {}

// passAfterRestart has only the server to go by.
func (o *oneInstance) passAfterRestart(t *testing.T) *pass {
	config := &writer.Config{
		ApplyClient: o, Instances: cacheOf{o}, Backlog: &writer.Backlog{}, Metrics: metrics.New(prometheus.NewRegistry()),
		WakeNeighbours: func(object.Key) {},
		// This leaves the outputs and health alone.
		Followed: func(*api.InstanceStatus) (*engine.Template, error) { return nil, object.ErrPending },
	}
	o.instance.UID = "u"
	s, instance := &state{writer: writer.New(config, object.Key{}, writer.Objects{})}, api.Clone(&o.instance)
	return &pass{ctx: t.Context(), instance: instance, status: instance.Status, state: s, memory: s.memoryOf(instance)}
}

func TestAFinishedJobIsRememberedUntilItsResultIsStored(t *testing.T) {
	job := object.Ref{APIVersion: "batch/v1", Kind: "Job", Namespace: "n", Name: "j"}
	entry := inventory.Entry{Ref: job}
	entry.Run.Result = object.Job{State: object.JobComplete}
	outcome := &plan.Outcome{Inventory: []api.RenderedResource{entry.Stored()}}
	for name, c := range map[string]struct {
		write             func(*pass)
		stored, forgotten bool
	}{
		"the report of a plan":    {write: func(p *pass) { _ = p.storeReport(report.Findings{Outcome: outcome}) }, stored: true, forgotten: true},
		"a report without a plan": {write: func(p *pass) { _ = p.storeReport(report.Findings{}) }},
		"the start of an event":   {write: func(p *pass) { p.storeHooks(&api.HookStatus{Event: object.PreDelete}) }},
		"before a render": {stored: true, write: func(p *pass) {
			p.found.Outcome = outcome
			p.storeResults(&plan.Snapshot{Settings: plan.Settings{Goal: plan.CorrectMarks}})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			server := &oneInstance{}
			p := server.passAfterRestart(t)
			p.state.finished.byID = map[object.ID]*object.Live{job.ID(): {}}
			p.finishedJobs = p.state.finished.all()
			c.write(p)
			stored, forgotten := writer.HasFinished(&server.instance.Status, job.ID()), p.state.finished.get(job.ID()) == nil
			if server.writes != 1 || stored != c.stored || forgotten != c.forgotten {
				t.Errorf("after %d writes, stored is %t and forgotten is %t", server.writes, stored, forgotten)
			}
		})
	}
}

func TestARestoreIsKnownAfterARestart(t *testing.T) {
	for name, finalizers := range map[string][]string{"restored": {api.FinalizerInstance}, "ordinary": nil} {
		server := &oneInstance{}
		server.instance.Finalizers = finalizers
		server.passAfterRestart(t).noteRestore()
		server.instance.Finalizers = []string{api.FinalizerInstance}
		server.instance.Status.RenderedResources = []api.RenderedResource{{Name: "taken back"}}
		p := server.passAfterRestart(t)
		if p.noteRestore(); p.memory.arrivedUsed != (name == "restored") || server.writes != len(finalizers) {
			t.Errorf("%s: counts as restored: %t, after %d writes", name, p.memory.arrivedUsed, server.writes)
		}
	}
}

func TestAPredecessorIsKnownAfterARestart(t *testing.T) {
	for found, want := range map[plan.Predecessor]string{plan.SameInstall: api.PredecessorSame, plan.OtherInstall: api.PredecessorOther} {
		server := &oneInstance{}
		server.passAfterRestart(t).storePredecessor(found)
		if got := server.passAfterRestart(t).status.Predecessor; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
