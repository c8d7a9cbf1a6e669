package work

import (
	"context"
	"maps"
	"sync"
	"time"
)

const (
	// spareWorkers are there for others while one share has all of its workers.
	spareWorkers = 2
	// stuckAfter is when a key is taken to wait for something, such as a webhook, and frees its worker.
	stuckAfter = time.Second
	// hangsAfter is when those who wait behind such a key are told.
	hangsAfter = 5 * time.Second
)

// The keys that are under way, stuck ones included, are bounded at these multiples of the workers.
const (
	namespaceFactor = 2
	// Past templateFactor, a Template starts only in namespaces where it has nothing under way.
	templateFactor       = 4
	spreadTemplateFactor = 8
	totalFactor          = 10
)

// schedule decides which key is next. It implements workqueue.Queue.
type schedule struct {
	shareOf func(Key) Share
	workers int
	changed chan struct{}

	// mu guards the fields below. The workqueue calls in with its own lock held, so nothing under mu may use the queue.
	mu      sync.Mutex
	waiting turns
	queued  map[Key]queued
	running map[Key]run
}

type queued struct {
	share Share
	// held is set once Held has been told.
	held bool
}

type run struct {
	share Share
	since time.Time
}

// Touch moves a key whose work has changed, such as an instance that was deleted while it waited for a repair.
func (s *schedule) Touch(k Key) {
	share := s.shareOf(k)
	s.mu.Lock()
	defer s.mu.Unlock()
	if before := s.queued[k].share; before != share {
		s.waiting.remove(before.path(), k)
		s.enqueue(k, share)
	}
}

func (s *schedule) Push(k Key) {
	share := s.shareOf(k)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.enqueue(k, share)
}

// enqueue needs s.mu.
func (s *schedule) enqueue(k Key, share Share) {
	s.waiting.push(share.path(), share, k)
	s.queued[k] = queued{share: share}
	s.signal()
}

func (s *schedule) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queued)
}

func (s *schedule) Pop() Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	k, share, _ := s.waiting.pop(s.hasRoomFor)
	s.running[k] = run{share: share, since: time.Now()}
	delete(s.queued, k)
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
	return s.waiting.has(s.hasRoomFor), nil
}

// hasRoomFor needs s.mu.
func (s *schedule) hasRoomFor(share Share) bool { return s.fits(share, s.running) }

func (s *schedule) fits(share Share, beside map[Key]run) bool {
	inNamespace, ofTemplate, ofBoth := 0, 0, 0
	for _, one := range beside {
		if one.share.Namespace == share.Namespace {
			inNamespace++
		}
		if one.share.Template == share.Template {
			if ofTemplate++; one.share.Namespace == share.Namespace {
				ofBoth++
			}
		}
	}
	templateFits := ofTemplate < templateFactor*s.workers || ofBoth == 0 && ofTemplate < spreadTemplateFactor*s.workers
	return templateFits && ofBoth < s.workers && inNamespace < namespaceFactor*s.workers && len(beside) < totalFactor*s.workers
}

// newlyHeld returns the keys that those which hang leave no room for, each once in a wait.
func (s *schedule) newlyHeld() (held []Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hanging := maps.Clone(s.running)
	maps.DeleteFunc(hanging, func(_ Key, one run) bool { return time.Since(one.since) < hangsAfter })
	s.waiting.each(func(share Share, keys []Key) {
		if s.fits(share, hanging) {
			return
		}
		for _, k := range keys {
			if !s.queued[k].held {
				s.queued[k], held = queued{share: share, held: true}, append(held, k)
			}
		}
	})
	return held
}
