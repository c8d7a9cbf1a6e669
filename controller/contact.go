package controller

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/metrics"
	"github.com/templet-io/templet/render/charts"
)

// A restore of etcd takes the cluster back in time. It then uses resource versions and generations a second time, brings
// deleted objects back under their UIDs, and tells nobody. So nothing that was seen before it can be compared with what comes after.
//
// But it stops the API servers, which ends every watch. Otherwise some watch is always open, since each is renewed at a random time.
// What a controller knows is therefore good only while its watches overlap. At a gap it is dropped whole, as in a crash, and
// another takes its place. No pass goes on from the lost past, no watch resumes, and no cache or memory needs a rule of its own.

const (
	// warmUp bounds the wait for a server that answers lists, but does not say that it is ready.
	warmUp    = 10 * time.Second
	readyPoll = 500 * time.Millisecond
)

var errContactLost = errors.New("every watch has ended")

// process is what outlasts a controller, and a lease that lapses. None of it comes from the cluster.
type process struct {
	options Options
	metrics *metrics.Metrics
	ready   *atomic.Bool
	charts  *charts.Cache
	// afterOutage is set for every controller but the first.
	afterOutage bool
}

// lead runs one controller after another, until stop or term ends.
func (p *process) lead(term, stop context.Context, config *rest.Config) error {
	p.ready.Store(false)
	for {
		err := p.runInContact(term, stop, config)
		if p.afterOutage = true; !errors.Is(err, errContactLost) {
			return err
		}
		klog.InfoS("Lost contact with the API server; starting afresh when it is back")
	}
}

func (p *process) runInContact(term, stop context.Context, config *rest.Config) error {
	contact, abort := context.WithCancelCause(term)
	defer abort(nil)
	publish, err := newPublisher(config, p.options)
	if err != nil {
		return err
	}
	c, err := newController(contact, abort, config, p)
	if err != nil {
		return err
	}
	c.run(contact, stop, p.afterOutage, func() {
		publish(contact)
		p.ready.Store(true)
	})
	if term.Err() != nil || stop.Err() != nil {
		return context.Cause(term)
	}
	return context.Cause(contact)
}

// lastWatchEnded spares a controller that knows nothing yet. Its first watches all end if the server cannot stream lists.
func (c *controller) lastWatchEnded() {
	for _, synced := range []<-chan struct{}{c.templates.Synced(), c.instances.Plain.Synced()} {
		select {
		case <-synced:
			c.abort(errContactLost)
		default:
		}
	}
}

// awaitWarmServer waits out a server's start, when it forbids everything until it has loaded its RBAC rules.
// Believing that would give parameters their defaults, and prune by them.
func (c *controller) awaitWarmServer(stop context.Context) {
	if !c.awaitCaches(stop) {
		return
	}
	_ = wait.PollUntilContextTimeout(stop, readyPoll, warmUp, true, func(ctx context.Context) (bool, error) {
		return c.discovery.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() == nil, nil
	})
}
