package controller

import (
	"context"
	"runtime/debug"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/metrics"
)

type key = types.NamespacedName

// next says when a key is due again although nothing has changed.
type next struct {
	// retry backs off, for a failure whose end no watch will announce.
	retry bool
	after time.Duration
}

func (n *next) notAfter(delay time.Duration) {
	if n.after == 0 || delay < n.after {
		n.after = max(delay, time.Millisecond)
	}
}

type queue struct {
	workqueue.TypedRateLimitingInterface[key]
	name    string
	metrics *metrics.Metrics
	process func(context.Context, key) next
}

// newQueue backs each key off up to maxDelay, and bounds all retries together
// so that a fleet of failing instances cannot flood the server.
func newQueue(name string, maxDelay time.Duration, retriesPerSecond int, m *metrics.Metrics, process func(context.Context, key) next) *queue {
	limiter := workqueue.NewTypedMaxOfRateLimiter(
		workqueue.NewTypedItemExponentialFailureRateLimiter[key](maxDelay/128, maxDelay),
		&workqueue.TypedBucketRateLimiter[key]{Limiter: rate.NewLimiter(rate.Limit(retriesPerSecond), 10*retriesPerSecond)},
	)
	config := workqueue.TypedRateLimitingQueueConfig[key]{Name: name, MetricsProvider: m.Queues()}
	return &queue{TypedRateLimitingInterface: workqueue.NewTypedRateLimitingQueueWithConfig(limiter, config), name: name, metrics: m, process: process}
}

// work processes keys until the queue is shut down and empty, or until stop ends.
func (q *queue) work(ctx, stop context.Context) {
	for k, closed := q.Get(); !closed && stop.Err() == nil; k, closed = q.Get() {
		due := q.processSafely(ctx, k)
		if due.retry {
			q.AddRateLimited(k)
		} else {
			q.Forget(k)
		}
		if due.after > 0 {
			q.AddAfter(k, due.after)
		}
		q.Done(k)
	}
}

func (q *queue) processSafely(ctx context.Context, k key) (due next) {
	defer func() {
		if recover() != nil {
			q.notePanic(k)
			due = next{retry: true}
		}
	}()
	return q.process(ctx, k)
}

// notePanic leaves out the panic's value, which could hold a Secret's.
func (q *queue) notePanic(k key) {
	q.metrics.Panics.Inc()
	klog.ErrorS(nil, "Recovered from a panic", "queue", q.name, "object", k, "stack", string(debug.Stack()))
}
