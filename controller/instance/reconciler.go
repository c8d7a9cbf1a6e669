// Package instance reconciles TemplateInstances, along two paths that share one status writer.
//
// A pass on the apply path gathers findings: it evaluates the instance, plans,
// and has the plan carried out. The status, and when the next pass is due, are
// then derived from the findings alone. The outputs path only reads the caches.
package instance

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/controller/events"
	"github.com/templet-io/templet/controller/instance/writer"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/renders"
	"github.com/templet-io/templet/controller/rollout"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/metrics"
)

// Config is what a Reconciler works with.
type Config struct {
	ApplyClient, OutputsClient dynamic.Interface
	// SourceClient can act as a ServiceAccount.
	SourceClient dynamic.Interface
	NewFinder    func() *execute.Finder
	// AdmitsConfigMaps is that of an execute.Executor.
	AdmitsConfigMaps func() bool

	Hub       *informers.Hub
	Templates *informers.Cache[engine.Template]
	Instances *ownapi.Instances
	// InstanceKinds returns the kinds that are served, or about to be.
	InstanceKinds func() object.InstanceKinds
	Rollouts      *rollout.Rollouts
	Renderer      renders.Renderer
	Events        events.Recorder
	Metrics       *metrics.Metrics

	// Namespace is the controller's own.
	Namespace         string
	TrustedNamespaces []string
	EmptyListOutputs  bool
	DefaultPruneLimit *intstr.IntOrString

	// Moved is told of a Template when one of its instances counts differently.
	Moved func(template object.Key)
}

// Reconciler keeps the objects and the status of each instance. Its owner runs the workers of its queues.
type Reconciler struct {
	ApplyQueue   *work.FairQueue
	OutputsQueue *work.Queue

	config Config
	states *work.States[state]
	// users has the instances by their Template, and dependants by the names in their dependsOn.
	users      index[object.Key]
	dependants index[types.NamespacedName]
	// readers has them by what their last pass has asked about their neighbours.
	readers   index[lookup]
	startedAt time.Time
	backlog   writer.Backlog
	writers   writer.Config
}

// NewReconciler returns a Reconciler.
func NewReconciler(config Config) *Reconciler {
	r := &Reconciler{config: config, startedAt: time.Now()}
	r.ApplyQueue = work.NewFairQueue("apply", 30*time.Second, 20, config.Metrics, r.shareOf, r.sync)
	r.ApplyQueue.Held = r.announceHeld
	r.OutputsQueue = work.NewQueue("outputs", 2*time.Second, 500, config.Metrics, r.refreshOutputs)
	r.writers = writer.Config{
		ApplyClient: config.ApplyClient, OutputsClient: config.OutputsClient, Instances: config.Instances, Followed: r.followedBy,
		Queue: r.OutputsQueue, Wake: r.Wake, Moved: config.Moved, WakeNeighbours: r.wakeNeighbours, Backlog: &r.backlog,
		Events: config.Events, Metrics: config.Metrics, EmptyListOutputs: config.EmptyListOutputs,
	}
	r.states = work.NewStates(r.newState, (*state).close)
	return r
}

// Users returns the instances that name a Template.
func (r *Reconciler) Users(template object.Key) []*api.TemplateInstance {
	return r.instances(r.users.of(template))
}

func (r *Reconciler) instances(keys []object.Key) (instances []*api.TemplateInstance) {
	for _, k := range keys {
		if instance := r.config.Instances.Get(k); instance != nil {
			instances = append(instances, instance)
		}
	}
	return instances
}

// Wake makes an instance due.
func (r *Reconciler) Wake(k object.Key) { r.ApplyQueue.Add(k) }

// OldestPending returns the age of the oldest change that is not yet in its instance's outputs.
func (r *Reconciler) OldestPending() time.Duration { return r.backlog.Oldest() }

// sync is the apply path.
func (r *Reconciler) sync(ctx context.Context, k object.Key) work.Next {
	r.readers.set(k)
	state, instance := r.state(k), r.config.Instances.Get(k)
	if state == nil || instance == nil {
		return work.Next{}
	}
	state.rendered.Begin()
	state.inputs.Begin()
	p := r.newPass(ctx, k, state, instance)
	p.runSafely()
	p.announceWaitForRender()
	found := p.findings()
	next := found.Next(time.Now())
	switch {
	case found.Pause == nil:
		r.await(k, state, found)
		if err := p.storeReport(found); err != nil {
			next.Retry = true
		} else {
			state.rendered.End()
			p.announceDeprecations()
			p.announceCycle()
		}
		state.inputs.End()
	case p.found.finalized:
		// Its objects must not wake an instance that others' finalizers still hold.
		for _, subscription := range []*informers.Subscription{state.rendered, state.inputs} {
			subscription.Begin()
			subscription.End()
		}
	}
	return next
}

// refreshOutputs is the outputs path.
func (r *Reconciler) refreshOutputs(ctx context.Context, k object.Key) work.Next {
	state := r.state(k)
	if state == nil {
		r.backlog.Drop(k)
		return work.Next{}
	}
	return state.writer.Refresh(ctx)
}
