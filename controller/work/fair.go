package work

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/templet-io/templet/metrics"
)

// Share says whose work a key is.
type Share struct {
	// Cause is the kind of work, such as a deletion.
	Cause     string
	Template  Key
	Namespace string
}

// path is the order in which the groups take turns. A tenant's own Templates
// count as one among those of other namespaces, however many it makes.
func (s Share) path() []string {
	return []string{s.Cause, s.Template.Namespace, s.Template.Name, s.Namespace}
}

// FairQueue is a Queue in which shares take turns, and none can hold all workers.
type FairQueue struct {
	*Queue
	// Held, if set, is told once of each key that waits because passes that hang have used up its share.
	Held func(Key)

	schedule *schedule
}

// NewFairQueue is NewQueue with shares. shareOf must not block.
func NewFairQueue(
	name string, maxDelay time.Duration, retriesPerSecond int, m *metrics.Metrics, shareOf func(Key) Share, process func(context.Context, Key) Next,
) *FairQueue {
	s := &schedule{shareOf: shareOf, queued: map[Key]queued{}, running: map[Key]run{}, changed: make(chan struct{}, 1)}
	return &FairQueue{Queue: newQueue(name, s, maxDelay, retriesPerSecond, m, process), schedule: s}
}

// Dispatch processes keys until stop ends, and then waits for those under way. One share gets so many workers.
func (q *FairQueue) Dispatch(ctx, stop context.Context, workers int) {
	q.schedule.workers = workers
	var running sync.WaitGroup
	defer running.Wait()
	if q.Held != nil {
		running.Go(func() { wait.Until(q.reportHeld, hangsAfter, stop.Done()) })
	}
	// Nobody else takes keys, so the one that may start is still there for Get.
	for q.schedule.await(stop) {
		k, _ := q.Get()
		running.Go(func() {
			q.handle(ctx, k)
			q.schedule.finish(k)
			q.Done(k)
		})
	}
}

func (q *FairQueue) reportHeld() {
	for _, k := range q.schedule.newlyHeld() {
		q.Held(k)
	}
}
