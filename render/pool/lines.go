package pool

import (
	"slices"
	"time"
)

// answerTime is how long one who was called has to start its render. It may be gone, or no longer need one.
const answerTime = 500 * time.Millisecond

// line holds those who got ErrBusy in one lane, in the order they came. They are
// called back instead of asking again, so that waiting costs nothing and nobody is passed over.
type line struct {
	lane    string
	waiters []waiter
	// calledAt is zero once a render of the lane has started.
	calledAt time.Time
	// called is how many were called then. It doubles while none comes.
	called int
}

type waiter struct {
	name string
	wake func()
}

func (l *line) awaitsAnswer() bool { return time.Since(l.calledAt) < answerTime }

func (l *line) callNext() {
	l.calledAt, l.called = time.Now(), min(max(2*l.called, 1), len(l.waiters))
	for _, next := range l.waiters[:l.called] {
		next.wake()
	}
	l.waiters = slices.Delete(l.waiters, 0, l.called)
}

// join keeps the place of one who is in the line already.
func (l *lanes) join(lane string, who waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own := l.lineOf(lane)
	if own == nil {
		own = &line{lane: lane}
		l.lines = append(l.lines, own)
	}
	if !slices.ContainsFunc(own.waiters, func(other waiter) bool { return other.name == who.name }) {
		own.waiters = append(own.waiters, who)
	}
	// The lane may have come free since the refusal.
	l.callLines()
}

// lineOf needs l.mu.
func (l *lanes) lineOf(lane string) *line {
	if at := slices.IndexFunc(l.lines, func(line *line) bool { return line.lane == lane }); at >= 0 {
		return l.lines[at]
	}
	return nil
}

// callLines calls from each line whose lane could start now, and sends those lines to the back. It needs l.mu.
func (l *lanes) callLines() {
	l.lines = slices.DeleteFunc(l.lines, func(line *line) bool { return len(line.waiters) == 0 && !line.awaitsAnswer() })
	if len(l.lines) == 0 {
		return
	}
	room := l.slowProcesses() - len(l.runningSlowly())
	for _, line := range l.lines {
		if line.awaitsAnswer() && l.isSlow(line.lane) {
			room--
		}
	}
	var passed, called []*line
	for _, line := range l.lines {
		slow := l.isSlow(line.lane)
		if line.awaitsAnswer() || l.runningIn(line.lane) != nil || slow && room <= 0 {
			passed = append(passed, line)
			continue
		}
		if slow {
			room--
		}
		line.callNext()
		called = append(called, line)
	}
	l.lines = slices.Concat(passed, called)
	l.callAgainLater()
}

// callAgainLater needs l.mu.
func (l *lanes) callAgainLater() {
	if l.reminder != nil {
		l.reminder.Stop()
	}
	l.reminder = time.AfterFunc(answerTime, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.callLines()
	})
}
