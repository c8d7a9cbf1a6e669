package charts

import (
	"container/list"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/templet-io/templet/internal/object"
)

// Cache pulls charts in the background, once for each source and credential.
type Cache struct {
	ctx      context.Context
	puller   puller
	slots    *slots
	clock    clock.WithDelayedExecution
	capacity int

	// mu guards the fields below, and every entry.
	mu      sync.Mutex
	entries map[key]*entry
	outages outages
	// recent lists the entries, the most recently asked for first.
	recent list.List
	size   int
	// overdrawn counts the large slots that are kept until size fits again.
	overdrawn int
}

type key struct {
	source      Source
	credentials Credentials
}

type entry struct {
	key
	place   *list.Element
	askedAt time.Time

	archive []byte
	// err is set whenever archive is not.
	err     error
	backoff backoff
	// listing is what the last pull found in the index, if it then failed.
	listing listing

	// waiters is nil unless a pull is running.
	waiters map[string]func()
	// owed holds the waiters that were woken for the archive and have yet to come.
	owed map[string]func()
}

// NewCache returns an empty cache. Its pulls end with ctx.
func NewCache(ctx context.Context, options Options) *Cache {
	return &Cache{
		ctx: ctx, puller: newPuller(options), slots: newSlots(), clock: clock.RealClock{},
		capacity: cacheBytes, entries: map[key]*entry{}, outages: outages{},
	}
}

// Get never blocks. It returns the archive, which must not be changed, or
// object.ErrPending during the first pull, or the last pull's error.
//
// If a pull is running when Get returns, wake is called when it ends, once for
// each waiter. Only Get starts a pull: the caller retries after an error, and
// the first call after a back-off pulls again.
func (c *Cache) Get(source Source, credentials Credentials, waiter string, wake func()) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.touch(key{source: source, credentials: credentials})
	if e.archive != nil {
		delete(e.owed, waiter)
		c.evict()
		return e.archive, nil
	}
	isDue := e.waiters == nil && !errors.Is(e.err, ErrTooLarge) && e.backoff.isOver(e.askedAt)
	if isDue && c.outages.admit(e, e.askedAt) {
		e.waiters = map[string]func(){}
		go c.fill(e)
	}
	if e.waiters != nil && wake != nil {
		e.waiters[waiter] = wake
	}
	return nil, e.err
}

func (c *Cache) touch(k key) *entry {
	e := c.entries[k]
	if e == nil {
		e = &entry{key: k, err: object.ErrPending}
		e.place = c.recent.PushFront(e)
		c.entries[k] = e
		c.size += entryBytes
	}
	c.recent.MoveToFront(e.place)
	e.askedAt = c.clock.Now()
	return e
}

func (c *Cache) fill(e *entry) {
	leave := c.slots.enter(e.source.URL)
	var archive []byte
	var err error
	a := c.start(e)
	if a != nil {
		archive, err = c.puller.pull(c.ctx, e.source, e.credentials, a)
	}
	// The next in line must know how this one went.
	waiters := c.record(e, a, archive, err)
	leave()
	for _, wake := range waiters {
		wake()
	}
}

// start returns nil if an outage has begun while the entry waited in line.
func (c *Cache) start(e *entry) *attempt {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.outages.admit(e, c.clock.Now()) {
		return nil
	}
	a := &attempt{clock: c.clock, listing: e.listing}
	a.admitLarge = func(ctx context.Context) error {
		err := c.slots.large.Acquire(ctx, 1)
		a.large = err == nil
		return err
	}
	return a
}

// record stores the result of an attempt, if one was made, and returns whom to wake.
func (c *Cache) record(e *entry, a *attempt, archive []byte, err error) []func() {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiters, now := e.waiters, c.clock.Now()
	if e.waiters = nil; a != nil {
		e.archive, e.err, e.listing = archive, err, a.listing
		c.size += len(archive)
		if err == nil {
			c.hold(e, waiters)
		} else {
			e.backoff.fail(now, a.retryAfter)
		}
		if a.large {
			c.overdrawn++
		}
	}
	c.outages.note(e, a, now)
	c.forgetFailures()
	c.evict()
	return slices.Collect(maps.Values(waiters))
}
