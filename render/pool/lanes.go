package pool

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/templet-io/templet/render"
)

const (
	// patience is how long a render waits behind another of its lane, or behind a group that has every process.
	patience = 250 * time.Millisecond
	// slowAfter is when a render is slow. It then gives way to its own group too.
	slowAfter = 2 * time.Second
	// slowLanesKept bounds the memory of slow lanes. One that is forgotten is found out again.
	slowLanesKept = 4096
)

// lanes decides who gets a process. It keeps one for quick renders: when slow
// ones have taken all, the youngest is stopped, and its lane waits for the others.
//
// A lane is a series of renders that share one process at a time. Its group is the part of its name before the slash.
type lanes struct {
	size int

	// mu guards the fields below, and every turn and line. Waiters are woken under it.
	mu sync.Mutex
	// running is in the order of their starts.
	running []*turn
	// waiting has the renders that will start soon or get ErrBusy, in the order they came.
	waiting []*turn
	// lines is in the order of their turns.
	lines    []*line
	reminder *time.Timer
	// slow has the lanes whose last render was slow, or was displaced.
	slow *lru.Cache
	// changed is closed, and replaced, whenever a waiting render should look again.
	changed chan struct{}
}

// turn is one render's use of a process.
type turn struct {
	lane, group string
	since       time.Time
	displace    func()
	// slow is what was known of the lane at the start.
	slow, displaced bool
}

func newLanes(size int) *lanes {
	return &lanes{size: size, slow: lru.New(slowLanesKept), changed: make(chan struct{})}
}

// enter waits for a process, or fails with ErrBusy if that would take long.
func (l *lanes) enter(ctx context.Context, lane string, displace func()) (*turn, error) {
	t := &turn{lane: lane, displace: displace}
	t.group, _, _ = strings.Cut(lane, "/")
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, t)
	defer l.stopWaiting(t)
	for ctx.Err() == nil {
		wait, err := l.admit(t)
		if err != nil || wait == 0 {
			return t, err
		}
		changed := l.changed
		l.mu.Unlock()
		select {
		case <-changed:
		case <-time.After(wait):
		case <-ctx.Done():
		}
		l.mu.Lock()
	}
	return nil, ctx.Err()
}

// admit starts a turn, or says when to look again at the latest. It needs l.mu, as do the functions that it calls.
func (l *lanes) admit(t *turn) (wait time.Duration, err error) {
	t.slow = l.isSlow(t.lane)
	if other := l.runningIn(t.lane); other != nil {
		return waitBehind(other)
	}
	switch ahead := l.runningSlowly(); {
	case t.slow && len(ahead) >= l.slowProcesses():
		return waitBehind(ahead[0])
	case firstIn(l.waiting, t.lane) != t:
		return patience, nil
	case len(l.running) == l.size:
		return l.makeRoom(t), nil
	case l.hasProcess(t.group) && l.isAwaitedByOthers():
		return patience, nil
	}
	t.since, l.running = time.Now(), append(l.running, t)
	if line := l.lineOf(t.lane); line != nil {
		line.calledAt, line.called = time.Time{}, 0
	}
	return 0, nil
}

func (l *lanes) isSlow(lane string) bool {
	_, slow := l.slow.Get(lane)
	return slow
}

// slowProcesses is how many processes slow lanes may have.
func (l *lanes) slowProcesses() int { return max(l.size-1, 1) }

func (l *lanes) runningSlowly() (slow []*turn) {
	for _, t := range l.running {
		if t.slow || time.Since(t.since) > patience {
			slow = append(slow, t)
		}
	}
	return slow
}

func (l *lanes) runningIn(lane string) *turn { return firstIn(l.running, lane) }

func firstIn(turns []*turn, lane string) *turn {
	if at := slices.IndexFunc(turns, func(t *turn) bool { return t.lane == lane }); at >= 0 {
		return turns[at]
	}
	return nil
}

func waitBehind(other *turn) (time.Duration, error) {
	if left := patience - time.Since(other.since); left > 0 {
		return left, nil
	}
	return 0, render.ErrBusy
}

// makeRoom never stops the oldest render, so that slow ones get done.
func (l *lanes) makeRoom(t *turn) (wait time.Duration) {
	if l.size == 1 || t.slow {
		return patience
	}
	youngest, allowed := l.running[l.size-1], slowAfter
	if !l.hasProcess(t.group) && l.running[0].group == youngest.group {
		allowed = patience
	}
	if left := allowed - time.Since(youngest.since); left > 0 {
		return min(left, patience)
	}
	youngest.displaced = true
	youngest.displace()
	return patience
}

func (l *lanes) hasProcess(group string) bool {
	return slices.ContainsFunc(l.running, func(other *turn) bool { return other.group == group })
}

// isAwaitedByOthers reports whether a group that has no process waits for one.
func (l *lanes) isAwaitedByOthers() bool {
	return slices.ContainsFunc(l.waiting, func(t *turn) bool { return !l.hasProcess(t.group) })
}

func (l *lanes) stopWaiting(t *turn) {
	l.waiting = slices.DeleteFunc(l.waiting, func(other *turn) bool { return other == t })
	l.announce()
}

func (l *lanes) leave(t *turn, took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = slices.DeleteFunc(l.running, func(other *turn) bool { return other == t })
	if t.displaced || took > slowAfter {
		l.slow.Add(t.lane, nil)
	} else {
		l.slow.Remove(t.lane)
	}
	l.announce()
	l.callLines()
}

func (l *lanes) announce() {
	close(l.changed)
	l.changed = make(chan struct{})
}
