package charts

import "time"

const (
	cacheBytes = 64 << 20
	// entryBytes is charged for every entry, so that failures are bounded too.
	entryBytes = 4 << 10
	// holdTime is how long a chart is kept for a woken waiter, who may be gone.
	holdTime = time.Minute
	// failureLifetime is how long a failure is kept after it was last asked for.
	failureLifetime = time.Hour
)

// hold keeps an entry from eviction until its waiters have come for it.
// Otherwise charts that do not fit together could be pulled for ever.
func (c *Cache) hold(e *entry, waiters map[string]func()) {
	e.owed = waiters
	// The timer has only the map, so that it keeps no evicted archive alive.
	c.clock.AfterFunc(holdTime, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		clear(waiters)
		c.evict()
	})
}

func (c *Cache) evict() {
	for place := c.recent.Back(); place != nil && c.size > c.capacity; {
		e := place.Value.(*entry)
		place = place.Prev()
		if e.waiters == nil && len(e.owed) == 0 {
			c.remove(e)
		}
	}
	// While held charts overfill the cache, further large ones wait.
	if c.overdrawn > 0 && c.size <= c.capacity {
		c.slots.large.Release(int64(c.overdrawn))
		c.overdrawn = 0
	}
}

func (c *Cache) forgetFailures() {
	oldest := c.clock.Now().Add(-failureLifetime)
	for _, e := range c.entries {
		if e.err != nil && e.waiters == nil && e.askedAt.Before(oldest) {
			c.remove(e)
		}
	}
}

func (c *Cache) remove(e *entry) {
	delete(c.entries, e.key)
	c.recent.Remove(e.place)
	c.size -= entryBytes + len(e.archive)
}
