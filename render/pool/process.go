package pool

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync/atomic"

	"github.com/templet-io/templet/render"
)

var outOfMemory = regexp.MustCompile(`out of memory|cannot allocate memory|stack overflow|stack exceeds|failed to create new OS thread|pthread_create failed`)

// allRunsLimit bounds the runs of one render together.
const allRunsLimit = 6 * render.TimeLimit

// process is the parent's end of one worker.
type process struct {
	command   *exec.Cmd
	requests  *gob.Encoder
	responses *gob.Decoder
	stderr    crashLog
	done      chan struct{}
}

// crashLog notes why a worker died and keeps nothing else: what Helm logs may hold Secrets.
type crashLog struct {
	outOfMemory atomic.Bool
}

func (l *crashLog) Write(text []byte) (int, error) {
	if outOfMemory.Match(text) {
		l.outOfMemory.Store(true)
	}
	return len(text), nil
}

func startProcess() (*process, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{command: exec.Command(binary, WorkerCommand), done: make(chan struct{})}
	// With cgo, glibc would spend the worker's address space on an arena for each thread.
	p.command.Env = append(os.Environ(), "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1")
	p.command.Stderr = &p.stderr
	stdin, err := p.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	p.requests, p.responses = gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	go func() {
		// A worker only exits when it is killed or crashes, so no answer is cut off.
		_ = p.command.Wait()
		close(p.done)
	}()
	return p, nil
}

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) stop() {
	if p != nil {
		_ = p.command.Process.Kill()
		<-p.done
	}
}

func (p *process) exchange(caller context.Context, request render.Input) (answer response, err error) {
	ctx, cancel := context.WithTimeout(caller, allRunsLimit)
	defer cancel()
	cancelKill := context.AfterFunc(ctx, p.stop)
	if err = p.requests.Encode(request); err == nil {
		err = p.responses.Decode(&answer)
	}
	if killed := !cancelKill(); err == nil {
		answer.Retire = answer.Retire || killed
		return answer, nil
	}
	timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
	p.stop()
	switch {
	case p.stderr.outOfMemory.Load():
		return response{}, render.Limitf("more than %d MiB of memory", memoryLimit>>20)
	case caller.Err() != nil:
		return response{}, caller.Err()
	case timedOut:
		return response{}, render.Limitf("more than %.0f s to find where its random values land", allRunsLimit.Seconds())
	case p.command.ProcessState.ExitCode() == exitTooSlow:
		return response{}, render.Limitf("more than %.0f s", render.TimeLimit.Seconds())
	}
	return response{}, fmt.Errorf("the render worker ended: %s", p.command.ProcessState)
}
