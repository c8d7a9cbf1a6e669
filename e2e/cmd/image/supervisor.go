package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// supervisor keeps the Pod's container, and replaces it when a test restarts the controller.
type supervisor struct {
	engine engine
	pod    pod
	// ctx is the run's. abort ends it when a container exits unasked, because every later test would only time out.
	ctx   context.Context
	abort context.CancelFunc

	mu      sync.Mutex
	current *container
	// unwatch is called before the container is asked to end.
	unwatch func() bool
	// lastWords is the end of the log when a container last stopped.
	lastWords string
}

func (s *supervisor) Start(flags []string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		return errors.New("the controller already runs")
	}
	if err := s.ctx.Err(); err != nil {
		return err
	}
	p := s.pod
	p.flags = flags
	c, err := s.engine.create(p)
	if err != nil {
		return err
	}
	s.current, s.unwatch = c, func() bool { return false }
	if err := c.start(s.ctx); err != nil {
		return err
	}
	running, release := c.whileRunning(s.ctx)
	s.unwatch = context.AfterFunc(running, func() { release(); s.abort() })
	fmt.Printf("The container %s is ready: %s\n", c.name, strings.Join(p.createArgs(), " "))
	return nil
}

func (s *supervisor) Stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.current
	if c == nil {
		return nil
	}
	s.unwatch()
	err := c.stop()
	s.current, s.lastWords = nil, c.logTail()
	return errors.Join(err, c.remove())
}
