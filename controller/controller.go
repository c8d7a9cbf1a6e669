package controller

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/engine"
	"github.com/templet-io/templet/internal/engine/charts"
	"github.com/templet-io/templet/metrics"
	"github.com/templet-io/templet/render"
)

const (
	templateWorkers = 2
	// shutdownGrace lets passes store what they applied, which keeps random values stable.
	shutdownGrace = 15 * time.Second
)

type controller struct {
	options Options
	clients clients
	metrics *metrics.Metrics
	events  record.EventRecorder

	templates *informers.Cache[engine.Template]
	instances *informers.Cache[api.TemplateInstance]
	hub       *informers.Hub
	renderers *render.Pool
	charts    *charts.Cache

	applyQueue, outputsQueue, templateQueue, policyQueue *queue

	instanceStates *states[instanceState]
	templateStates *states[templateState]
	users          users
	backlog        backlog
	enforcer       enforcer
}

func newController(ctx context.Context, config *rest.Config, options Options, m *metrics.Metrics) (*controller, error) {
	c := &controller{
		options:   options,
		metrics:   m,
		renderers: render.NewPool(options.RenderWorkers),
		charts:    charts.NewCache(ctx, charts.Options{PlainHTTPRegistries: options.PlainHTTPRegistries}),
	}
	var err error
	if c.clients, err = newClients(config, options.QPS); err != nil {
		return nil, err
	}
	if c.hub, err = informers.NewHub(ctx, c.clients.Clients); err != nil {
		return nil, err
	}
	c.events = newRecorder(ctx, c.clients.events)
	c.applyQueue = newQueue("apply", 30*time.Second, 20, m, c.syncInstance)
	c.outputsQueue = newQueue("outputs", 2*time.Second, 500, m, c.refreshOutputs)
	c.templateQueue = newQueue("templates", 30*time.Second, 20, m, c.syncTemplate)
	c.policyQueue = newQueue("policy", 15*time.Second, 20, m, c.syncPolicy)
	c.instanceStates = newStates(c.newInstanceState, (*instanceState).close)
	c.templateStates = newStates(c.newTemplateState, (*templateState).close)
	c.enforcer.subscription = c.hub.Subscribe(func(informers.Change) { c.policyQueue.Add(key{}) })
	c.templates = informers.NewCache(c.clients.Dynamic, ownResource(api.ResourceTemplates), c.decodeTemplate, c.templateChanged)
	c.instances = informers.NewCache(c.clients.Dynamic, ownResource(api.ResourceInstances), decode[api.TemplateInstance], c.instanceChanged)
	return c, nil
}

// run works until stop ends, then finishes what is under way. When work ends,
// it drops everything at once.
func (c *controller) run(work, stop context.Context, abort, synced func()) {
	stop, cancel := context.WithCancel(stop)
	defer cancel()
	context.AfterFunc(work, cancel)

	var watches, workers sync.WaitGroup
	watches.Go(func() { c.templates.Run(work) })
	watches.Go(func() { c.instances.Run(work) })
	// Most passes look at a Namespace, so that watch is never stopped.
	_, _ = c.hub.Subscribe(func(informers.Change) {}).Namespace("")
	c.metrics.Lead(c.gauges)
	defer c.metrics.Lead(nil)

	if c.awaitCaches(stop) {
		c.policyQueue.Add(key{})
		for q, count := range map[*queue]int{c.applyQueue: c.options.ApplyWorkers, c.templateQueue: templateWorkers, c.policyQueue: 1} {
			for range count {
				workers.Go(func() { q.work(work, stop) })
			}
		}
		for range c.options.OutputWorkers {
			workers.Go(func() { c.outputsQueue.work(work, work) })
		}
		synced()
		klog.InfoS("Started")
	}

	<-stop.Done()
	klog.InfoS("Shutting down")
	for _, q := range []*queue{c.applyQueue, c.outputsQueue, c.templateQueue, c.policyQueue} {
		q.ShutDown()
	}
	defer time.AfterFunc(shutdownGrace, abort).Stop()
	workers.Wait()
	abort()
	c.renderers.Close()
	watches.Wait()
}

func (c *controller) awaitCaches(stop context.Context) bool {
	for _, synced := range []<-chan struct{}{c.templates.Synced(), c.instances.Synced()} {
		select {
		case <-synced:
		case <-stop.Done():
			return false
		}
	}
	return true
}
