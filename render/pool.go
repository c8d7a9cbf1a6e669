package render

import (
	"context"
	"errors"
	"sync"
	"time"
)

// patience is how long a render waits behind another of the same lane.
const patience = 250 * time.Millisecond

// ErrBusy means that a slow render of the same lane is under way. Try again later.
var ErrBusy = errors.New("another render of this Template is under way")

// Pool renders in long-lived child processes, which it starts on demand.
type Pool struct {
	// slots holds one entry per worker that is not rendering; nil for one not started.
	slots chan *process

	mu    sync.Mutex
	lanes map[string]*lane
}

type lane struct {
	since time.Time
	done  chan struct{}
}

// NewPool returns a pool of at most size processes.
func NewPool(size int) *Pool {
	p := &Pool{slots: make(chan *process, size), lanes: map[string]*lane{}}
	for range size {
		p.slots <- nil
	}
	return p
}

// Close waits for renders under way, and ends the processes.
func (p *Pool) Close() {
	for range cap(p.slots) {
		(<-p.slots).stop()
	}
}

// Render runs one render. A lane, such as a Template, gets one process at a
// time, so that it cannot crowd out the others. An *Error is final for this
// input; any other error is worth another try.
func (p *Pool) Render(ctx context.Context, laneName string, in Input) (Result, error) {
	request, err := newRequest(in)
	if err != nil {
		return Result{}, &Error{Message: err.Error()}
	}
	leave, err := p.enter(laneName)
	if err != nil {
		return Result{}, err
	}
	defer leave()

	var worker *process
	select {
	case worker = <-p.slots:
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
	defer func() { p.slots <- worker }()
	if worker == nil || worker.exited() {
		worker.stop()
		if worker, err = startProcess(); err != nil {
			return Result{}, err
		}
	}
	answer, err := worker.exchange(ctx, request)
	if err != nil || answer.Retire {
		worker.stop()
		worker = nil
	}
	if answer.Failure != nil {
		return answer.Result, answer.Failure
	}
	return answer.Result, err
}

func (p *Pool) enter(name string) (leave func(), err error) {
	for {
		p.mu.Lock()
		current, taken := p.lanes[name]
		if !taken {
			current = &lane{since: time.Now(), done: make(chan struct{})}
			p.lanes[name] = current
		}
		p.mu.Unlock()
		if !taken {
			return func() {
				p.mu.Lock()
				defer p.mu.Unlock()
				delete(p.lanes, name)
				close(current.done)
			}, nil
		}
		select {
		case <-current.done:
		case <-time.After(patience - time.Since(current.since)):
			return nil, ErrBusy
		}
	}
}
