package render

import (
	"context"
	"errors"
	"time"
)

// ErrBusy means that slow renders are under way which this one has to wait for. Try again later.
var ErrBusy = errors.New("another render of this Template is under way")

// Pool renders in long-lived child processes, which it starts on demand.
type Pool struct {
	// slots holds one entry per worker that is not rendering; nil for one not started.
	slots chan *process
	lanes *lanes
}

// NewPool returns a pool of at most size processes.
func NewPool(size int) *Pool {
	p := &Pool{slots: make(chan *process, size), lanes: newLanes(size)}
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

// Render runs one render. A lane gets one process at a time, so that it cannot
// crowd out the others. Lanes named GROUP/NAME, such as the tenants of one
// Template, give way together to those of other groups. An *Error is final for
// this input; any other error is worth another try.
func (p *Pool) Render(ctx context.Context, laneName string, in Input) (Result, error) {
	request, err := newRequest(in)
	if err != nil {
		return Result{}, &Error{Message: err.Error()}
	}
	ctx, displace := context.WithCancelCause(ctx)
	defer displace(nil)
	entered, err := p.lanes.enter(ctx, laneName, func() { displace(ErrBusy) })
	if err != nil {
		return Result{}, err
	}
	start := time.Now()
	result, err := p.run(ctx, request)
	p.lanes.leave(entered, time.Since(start))
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), ErrBusy) {
		err = ErrBusy
	}
	return result, err
}

// WhenFree calls wake once, when it is the turn of an asker that got ErrBusy.
// The askers of a lane keep their order, and lanes take turns. wake must not block or use the pool.
func (p *Pool) WhenFree(laneName, asker string, wake func()) {
	p.lanes.join(laneName, waiter{name: asker, wake: wake})
}

func (p *Pool) run(ctx context.Context, r request) (_ Result, err error) {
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
	answer, err := worker.exchange(ctx, r)
	if err != nil || answer.Retire {
		worker.stop()
		worker = nil
	}
	if answer.Failure != nil {
		return answer.Result, answer.Failure
	}
	return answer.Result, err
}
