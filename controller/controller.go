package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/apply/strict"
	"github.com/templet-io/templet/controller/events"
	"github.com/templet-io/templet/controller/instance"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/policy"
	"github.com/templet-io/templet/controller/renders"
	"github.com/templet-io/templet/controller/rollout"
	"github.com/templet-io/templet/controller/serving"
	"github.com/templet-io/templet/controller/template"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/metrics"
	"github.com/templet-io/templet/render/pool"
)

const (
	templateWorkers = 1
	planWorkers     = 2
	// shutdownGrace lets passes store what they applied, which keeps random values stable.
	shutdownGrace = 15 * time.Second
)

// controller wires the caches and the queues to the three reconcilers. It lasts for as long as it is in contact with the API server.
type controller struct {
	options Options
	metrics *metrics.Metrics
	// abort ends the context that everything runs under.
	abort     context.CancelCauseFunc
	discovery discovery.DiscoveryInterface

	templates *informers.Cache[engine.Template]
	instances *ownapi.Instances
	kinds     *serving.Server
	hub       *informers.Hub
	admission *informers.Admission
	renderers *pool.Pool

	instanceReconciler *instance.Reconciler
	templateReconciler *template.Reconciler
	rollouts           *rollout.Rollouts
	templateQueue      *work.FairQueue
	policyQueue        *work.Queue
}

func newController(ctx context.Context, abort context.CancelCauseFunc, config *rest.Config, p *process) (*controller, error) {
	options, m := p.options, p.metrics
	c := &controller{options: options, metrics: m, abort: abort, renderers: pool.New(options.RenderWorkers)}
	clients, err := newClients(config, options.QPS, c.lastWatchEnded)
	if err != nil {
		return nil, err
	}
	c.discovery = clients.Discovery
	c.templates = informers.NewCache(clients.Dynamic, ownapi.Resource(api.ResourceTemplates), c.decodeTemplate, c.templateChanged)
	c.instances = ownapi.NewInstances(clients.Dynamic, c.instanceChanged)
	wantsContent := func(ref object.Ref, live *object.Live) bool { return c.instanceReconciler.WantsContent(ref, live) }
	c.hub = informers.NewHub(ctx, clients.Clients, wantsContent)
	c.admission = c.hub.WatchAdmission()
	recorder := events.NewRecorder(ctx, clients.events)
	wakeTemplate := func(k object.Key) { c.templateQueue.Add(k) }
	renderer := renders.Renderer{Pool: c.renderers, Charts: p.charts, Hub: c.hub, Metrics: m, WakeTemplate: wakeTemplate}

	checkPolicies := func() { c.policyQueue.Add(object.Key{}) }
	enforcer := &policy.Enforcer{
		Client: clients.apply, Templates: c.templates, Judged: wakeTemplate,
		Exempt:       strict.Exempt{Users: options.StrictExemptUsers, Groups: options.StrictExemptGroups},
		Subscription: c.hub.Subscribe(func(informers.Change) { checkPolicies() }),
	}
	c.kinds = serving.New(ctx, serving.Config{
		Watches: clients.Dynamic, Client: clients.apply, Discovery: clients.Discovery, Instances: c.instances,
		AsAccount: c.hub.Client(informers.AccountUser(object.Ref{Namespace: options.LeaseNamespace, Name: serving.Account})),
		Covers:    enforcer.Covers, KindsChanged: checkPolicies, WakeTemplate: wakeTemplate,
	})
	enforcer.Kinds = c.kinds.Resources
	c.rollouts = rollout.New(rollout.Config{
		Client: clients.apply, Hub: c.hub, Templates: c.templates, Instances: c.instances, Metrics: m, WakeTemplate: wakeTemplate,
	})
	// Run has checked it.
	defaultPruneLimit, _ := options.defaultPruneLimit()
	c.instanceReconciler = instance.NewReconciler(instance.Config{
		ApplyClient: clients.apply, SourceClient: clients.Dynamic, OutputsClient: clients.outputs, AdmitsConfigMaps: c.admission.IgnoresConfigMaps,
		NewFinder: func() *execute.Finder {
			return &execute.Finder{
				Metadata: clients.metadata, Discovery: clients.Discovery, Rights: clients.rights.SelfSubjectRulesReviews(), RulesOut: c.instances.RulesOut,
			}
		},
		Hub: c.hub, Templates: c.templates, Instances: c.instances, InstanceKinds: c.kinds.InstanceKinds, Renderer: renderer, Events: recorder, Metrics: m,
		Namespace: options.LeaseNamespace, TrustedNamespaces: options.TrustedNamespaces, EmptyListOutputs: options.EmptyListOutputs, DefaultPruneLimit: defaultPruneLimit,
		Rollouts: c.rollouts, Moved: func(k object.Key) { c.templateReconciler.InstanceMoved(k) },
	})
	c.rollouts.Reconciler = c.instanceReconciler
	c.templateReconciler = template.NewReconciler(template.Config{
		Client: clients.apply, Hub: c.hub, Templates: c.templates, Renderer: renderer, Enforcer: enforcer, Kinds: c.kinds, Events: recorder,
		TrustedNamespaces: options.TrustedNamespaces, Rollouts: c.rollouts, Users: c.instanceReconciler.Users, WakeUsers: c.instanceReconciler.TemplateChanged,
		Wake: func(k object.Key, delay time.Duration) { c.templateQueue.AddAfter(k, delay) },
	})
	ownShare := func(k object.Key) work.Share { return work.Share{Template: k, Namespace: k.Namespace} }
	c.templateQueue = work.NewFairQueue("templates", 30*time.Second, 20, m, ownShare, c.templateReconciler.Sync)
	c.policyQueue = work.NewQueue("policy", 15*time.Second, 20, m, enforcer.Sync)
	return c, nil
}

// run works until stop ends, then finishes what is under way. When term ends,
// it drops everything at once.
func (c *controller) run(term, stop context.Context, afterOutage bool, synced func()) {
	stop, cancel := context.WithCancel(stop)
	defer cancel()
	context.AfterFunc(term, cancel)

	applyQueue, outputsQueue := c.instanceReconciler.ApplyQueue, c.instanceReconciler.OutputsQueue
	var watches, workers sync.WaitGroup
	watches.Go(func() { c.templates.Run(term) })
	watches.Go(func() { c.instances.Plain.Run(term) })
	watches.Go(c.kinds.Run)
	c.metrics.Lead(c.gauges)
	defer c.metrics.Lead(nil)
	if afterOutage {
		c.awaitWarmServer(stop)
	}
	// Most passes look at a Namespace, and every tenant's read at the edit role, so those watches are never stopped.
	lasting := c.hub.Subscribe(func(informers.Change) {})
	_, _ = lasting.Namespace("")
	_, _ = lasting.EditRules("")

	if c.awaitCaches(stop) {
		// This starts its watches.
		c.admission.IgnoresConfigMaps()
		c.policyQueue.Add(object.Key{})
		workers.Go(func() { applyQueue.Dispatch(term, stop, c.options.ApplyWorkers) })
		workers.Go(func() { c.templateQueue.Dispatch(term, stop, templateWorkers) })
		for q, count := range map[*work.Queue]int{c.rollouts.PlanQueue: planWorkers, c.policyQueue: 1} {
			for range count {
				workers.Go(func() { q.Work(term, stop) })
			}
		}
		for range c.options.OutputWorkers {
			workers.Go(func() { outputsQueue.Work(term, term) })
		}
		synced()
		klog.InfoS("Started")
	}

	<-stop.Done()
	if !errors.Is(context.Cause(term), errContactLost) {
		klog.InfoS("Shutting down")
	}
	for _, q := range []*work.Queue{applyQueue.Queue, outputsQueue, c.templateQueue.Queue, c.rollouts.PlanQueue, c.policyQueue} {
		q.ShutDown()
	}
	abort := func() { c.abort(nil) }
	defer time.AfterFunc(shutdownGrace, abort).Stop()
	workers.Wait()
	abort()
	c.renderers.Close()
	watches.Wait()
}

func (c *controller) awaitCaches(stop context.Context) bool {
	for _, synced := range []<-chan struct{}{c.templates.Synced(), c.instances.Plain.Synced()} {
		select {
		case <-synced:
		case <-stop.Done():
			return false
		}
	}
	c.kinds.AwaitStart(stop)
	return stop.Err() == nil
}
