package instance

import (
	"sync"
	"time"

	"github.com/templet-io/templet/internal/object"
)

// backlog knows, for each instance, the oldest watch event that is not yet in its status.
type backlog struct {
	// mu guards both maps, which watches add to and the status writer takes from.
	mu sync.Mutex
	// waiting events arrived after the status writer last read the caches;
	// writing ones are in a write that has not been acknowledged.
	waiting, writing map[object.Key]time.Time
}

func (b *backlog) add(k object.Key) {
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
func (b *backlog) take(k object.Key) {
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
func (b *backlog) settle(k object.Key) (since time.Time, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	since, known = b.writing[k]
	delete(b.writing, k)
	return since, known
}

func (b *backlog) oldest() (age time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, events := range []map[object.Key]time.Time{b.waiting, b.writing} {
		for _, since := range events {
			age = max(age, time.Since(since))
		}
	}
	return age
}
