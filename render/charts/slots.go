package charts

import (
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	pullsPerRepository = 2
	// largePulls is above pullsPerRepository, so that a repository that hangs
	// in mid-download cannot take them all.
	largePulls = 4
)

// slots bounds the memory of running pulls. Repositories share only the slots
// for large charts, which a pull takes once it has received smallChartBytes.
type slots struct {
	large *semaphore.Weighted

	// mu guards repositories, and the members of each queue.
	mu           sync.Mutex
	repositories map[string]*queue
}

type queue struct {
	running chan struct{}
	// members counts the running and the waiting.
	members int
}

func newSlots() *slots {
	return &slots{large: semaphore.NewWeighted(largePulls), repositories: map[string]*queue{}}
}

// enter waits for a turn at a repository.
func (s *slots) enter(repository string) (leave func()) {
	s.mu.Lock()
	q := s.repositories[repository]
	if q == nil {
		q = &queue{running: make(chan struct{}, pullsPerRepository)}
		s.repositories[repository] = q
	}
	q.members++
	s.mu.Unlock()

	q.running <- struct{}{}
	return func() {
		<-q.running
		s.mu.Lock()
		defer s.mu.Unlock()
		if q.members--; q.members == 0 {
			delete(s.repositories, repository)
		}
	}
}
