// Package work holds the queues that the reconcilers are driven by.
package work

import (
	"context"
	"runtime/debug"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/metrics"
)

// Key is what a queue holds.
type Key = object.Key

// Next says when a key is due again although nothing has changed.
type Next struct {
	// Retry backs off, for a failure whose end no watch will announce.
	Retry bool
	After time.Duration
}

// NotAfter makes the key due within a delay.
func (n *Next) NotAfter(delay time.Duration) {
	if n.After == 0 || delay < n.After {
		n.After = max(delay, time.Millisecond)
	}
}

// Merge makes the key due whenever either says so.
func (n *Next) Merge(other Next) {
	if n.Retry = n.Retry || other.Retry; other.After > 0 {
		n.NotAfter(other.After)
	}
}

// Queue hands each key to one worker at a time.
type Queue struct {
	workqueue.TypedRateLimitingInterface[Key]
	name    string
	metrics *metrics.Metrics
	process func(context.Context, Key) Next
}

// NewQueue backs each key off up to maxDelay, and bounds all retries together
// so that a fleet of failing instances cannot flood the server.
func NewQueue(name string, maxDelay time.Duration, retriesPerSecond int, m *metrics.Metrics, process func(context.Context, Key) Next) *Queue {
	return newQueue(name, workqueue.DefaultQueue[Key](), maxDelay, retriesPerSecond, m, process)
}

func newQueue(
	name string, order workqueue.Queue[Key], maxDelay time.Duration, retriesPerSecond int, m *metrics.Metrics, process func(context.Context, Key) Next,
) *Queue {
	limiter := retryLimiter{
		TypedRateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[Key](maxDelay/128, maxDelay),
		together:         rate.NewLimiter(rate.Limit(retriesPerSecond), 10*retriesPerSecond),
	}
	inner := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[Key]{Name: name, MetricsProvider: m.Queues(), Queue: order})
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[Key]{Name: name, MetricsProvider: m.Queues(), Queue: inner})
	limited := workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[Key]{DelayingQueue: delaying})
	return &Queue{TypedRateLimitingInterface: limited, name: name, metrics: m, process: process}
}

type retryLimiter struct {
	workqueue.TypedRateLimiter[Key]
	together *rate.Limiter
}

// When lets a first retry pass those that keep failing. It mostly follows a conflict.
func (l retryLimiter) When(k Key) time.Duration {
	delay := l.TypedRateLimiter.When(k)
	if l.NumRequeues(k) > 1 {
		delay = max(delay, l.together.Reserve().Delay())
	}
	return delay
}

// Work processes keys until the queue is shut down and empty, or until stop ends.
func (q *Queue) Work(ctx, stop context.Context) {
	for k, closed := q.Get(); !closed && stop.Err() == nil; k, closed = q.Get() {
		q.handle(ctx, k)
		q.Done(k)
	}
}

func (q *Queue) handle(ctx context.Context, k Key) {
	due := q.processSafely(ctx, k)
	if due.Retry {
		q.AddRateLimited(k)
	} else {
		q.Forget(k)
	}
	if due.After > 0 {
		q.AddAfter(k, due.After)
	}
}

func (q *Queue) processSafely(ctx context.Context, k Key) (due Next) {
	defer func() {
		if recover() != nil {
			q.NotePanic(k)
			due = Next{Retry: true}
		}
	}()
	return q.process(ctx, k)
}

// NotePanic leaves out the panic's value, which could hold a Secret's.
func (q *Queue) NotePanic(k Key) {
	q.metrics.Panics.Inc()
	klog.ErrorS(nil, "Recovered from a panic", "queue", q.name, "object", k, "stack", string(debug.Stack()))
}
