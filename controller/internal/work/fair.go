package work

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/templet-io/templet/metrics"
)

const (
	// spareWorkers are there for others while one share has all of its workers.
	spareWorkers = 2
	// stuckAfter is when a key is taken to wait for something, such as a webhook, and frees its worker.
	stuckAfter = time.Second
	// The keys that are under way, stuck ones included, are bounded at these multiples of the workers.
	namespaceFactor = 2
	totalFactor     = 10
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
	schedule *schedule
}

// NewFairQueue is NewQueue with shares. shareOf must not block.
func NewFairQueue(
	name string, maxDelay time.Duration, retriesPerSecond int, m *metrics.Metrics, shareOf func(Key) Share, process func(context.Context, Key) Next,
) *FairQueue {
	s := &schedule{shareOf: shareOf, running: map[Key]run{}, changed: make(chan struct{}, 1)}
	inner := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[Key]{Name: name, MetricsProvider: m.Queues(), Queue: s})
	return &FairQueue{Queue: newQueue(name, inner, maxDelay, retriesPerSecond, m, process), schedule: s}
}

// Dispatch processes keys until stop ends, and then waits for those under way. One share gets so many workers.
func (q *FairQueue) Dispatch(ctx, stop context.Context, workers int) {
	q.schedule.workers = workers
	var running sync.WaitGroup
	defer running.Wait()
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

// schedule decides which key is next. It implements workqueue.Queue.
type schedule struct {
	shareOf func(Key) Share
	workers int
	changed chan struct{}

	mu      sync.Mutex
	waiting turns
	count   int
	running map[Key]run
}

type run struct {
	share Share
	since time.Time
}

func (s *schedule) Touch(Key) {}

func (s *schedule) Push(k Key) {
	share := s.shareOf(k)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting.push(share.path(), share, k)
	s.count++
	s.signal()
}

func (s *schedule) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

func (s *schedule) Pop() Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	k, share, _ := s.waiting.pop(s.hasRoomFor)
	s.running[k] = run{share: share, since: time.Now()}
	s.count--
	return k
}

func (s *schedule) finish(k Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, k)
	s.signal()
}

func (s *schedule) signal() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// await returns true when a key may start, and false when stop has ended.
func (s *schedule) await(stop context.Context) bool {
	for stop.Err() == nil {
		ready, workerFreed := s.ready()
		if ready {
			return true
		}
		select {
		case <-stop.Done():
		case <-s.changed:
		case <-workerFreed:
		}
	}
	return false
}

// ready gives a timer if all workers are taken, for when the first of their keys counts as stuck.
func (s *schedule) ready() (_ bool, workerFreed <-chan time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	busy, soonest := 0, stuckAfter
	for _, one := range s.running {
		if left := stuckAfter - time.Since(one.since); left > 0 {
			busy, soonest = busy+1, min(soonest, left)
		}
	}
	if busy >= s.workers+spareWorkers {
		return false, time.After(soonest)
	}
	return len(s.running) < totalFactor*s.workers && s.waiting.has(s.hasRoomFor), nil
}

// hasRoomFor needs s.mu.
func (s *schedule) hasRoomFor(share Share) bool {
	inNamespace, ofTemplate := 0, 0
	for _, one := range s.running {
		if one.share.Namespace == share.Namespace {
			if inNamespace++; one.share.Template == share.Template {
				ofTemplate++
			}
		}
	}
	return ofTemplate < s.workers && inNamespace < namespaceFactor*s.workers
}
