package writer

import (
	"sync"
	"time"

	"github.com/templet-io/templet/internal/object"
)

// Backlog knows, for each instance, the oldest watch event that is not yet in its status.
type Backlog struct {
	// mu guards both maps, which watches add to and the status writer takes from.
	mu sync.Mutex
	// waiting events arrived after the status writer last read the caches;
	// writing ones are in a write that has not been acknowledged.
	waiting, writing map[object.Key]time.Time
}

// Add notes an event.
func (b *Backlog) Add(k object.Key) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == nil {
		b.waiting, b.writing = map[object.Key]time.Time{}, map[object.Key]time.Time{}
	}
	if _, known := b.waiting[k]; !known {
		b.waiting[k] = time.Now()
	}
}

// take is called before the caches are read.
func (b *Backlog) take(k object.Key) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if since, known := b.waiting[k]; known {
		if _, failedBefore := b.writing[k]; !failedBefore {
			b.writing[k] = since
		}
		delete(b.waiting, k)
	}
}

// settle is called once the status holds everything that was taken.
func (b *Backlog) settle(k object.Key) (since time.Time, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	since, known = b.writing[k]
	delete(b.writing, k)
	return since, known
}

// Drop forgets an instance that is gone.
func (b *Backlog) Drop(k object.Key) {
	b.take(k)
	b.settle(k)
}

// Oldest returns the age of the oldest event.
func (b *Backlog) Oldest() (age time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, events := range []map[object.Key]time.Time{b.waiting, b.writing} {
		for _, since := range events {
			age = max(age, time.Since(since))
		}
	}
	return age
}
