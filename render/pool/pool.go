// Package pool renders in child processes, under limits on time and memory, and shares them fairly.
package pool

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/templet-io/templet/render"
)

// Pool renders in long-lived child processes, which it starts on demand.
type Pool struct {
	// slots holds one entry per worker that is not rendering; nil for one not started.
	slots chan *process
	lanes *lanes
}

// New returns a pool of at most size processes.
func New(size int) *Pool {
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
func (p *Pool) Render(ctx context.Context, laneName string, in render.Input) (render.Result, error) {
	request, err := packed(in)
	if err != nil {
		return render.Result{}, &render.Error{Message: err.Error()}
	}
	ctx, displace := context.WithCancelCause(ctx)
	defer displace(nil)
	entered, err := p.lanes.enter(ctx, laneName, func() { displace(render.ErrBusy) })
	if err != nil {
		return render.Result{}, err
	}
	start := time.Now()
	result, err := p.run(ctx, request)
	p.lanes.leave(entered, time.Since(start))
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), render.ErrBusy) {
		err = render.ErrBusy
	}
	return result, err
}

// WhenFree calls wake once, when it is the turn of an asker that got ErrBusy.
// The askers of a lane keep their order, and lanes take turns. wake must not block or use the pool.
func (p *Pool) WhenFree(laneName, asker string, wake func()) {
	p.lanes.join(laneName, waiter{name: asker, wake: wake})
}

func (p *Pool) run(ctx context.Context, request render.Input) (_ render.Result, err error) {
	var worker *process
	select {
	case worker = <-p.slots:
	case <-ctx.Done():
		return render.Result{}, ctx.Err()
	}
	defer func() { p.slots <- worker }()
	if worker == nil || worker.exited() {
		worker.stop()
		if worker, err = startProcess(); err != nil {
			return render.Result{}, fmt.Errorf("starting a render worker: %w", err)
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
