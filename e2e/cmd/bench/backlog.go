package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// The gaps spread the bystander's instances over about the time that each backlog lasts.
	deletesGap  = 750 * time.Millisecond
	failuresGap = 200 * time.Millisecond
	// backlogShare is how much of a load must be waiting for a sample to start.
	backlogShare = 0.1
	backlogPoll  = 10 * time.Millisecond
)

// backlog is much work that one tenant asks for at once.
type backlog struct {
	*fleet
	size int
	gap  time.Duration
	send func(context.Context) error
	// pending tells an instance that the controller has yet to deal with.
	pending func(view) bool
}

// measureBacklog times a bystander's repairs behind another tenant's deletes, then behind its failures.
func (b *bench) measureBacklog(ctx context.Context, l *lab) error {
	by, noisy, err := b.startNeighbours(ctx, l)
	if err != nil {
		return err
	}
	log.Print("Creating instances to delete")
	if _, err := noisy.grow(ctx, b.scaled(deletedInstances)); err != nil {
		return err
	}
	quiet, err := sampleQuiet(ctx, by.repairOne)
	if err != nil {
		return err
	}
	deletes := noisy.deletions()
	loaded, err := deletes.sample(ctx, by)
	if err != nil {
		return err
	}
	b.report.slowdown(fmt.Sprintf("A bystander's repair behind %d deletes", deletes.size), loaded, quiet[0])
	if err := noisy.awaitAll(ctx, func(v view) bool { return !v.exists }); err != nil {
		return err
	}
	// Failures come last, because their retries never end.
	if err := l.apply(ctx, noisyNamespace, "failing.yaml"); err != nil {
		return err
	}
	failures := noisy.failures(b.scaled(failingInstances))
	if loaded, err = failures.sample(ctx, by); err != nil {
		return err
	}
	if noisy.observer.count(func(v view) bool { return v.ready }) > 0 {
		return errors.New("an instance that should fail is Ready")
	}
	b.report.slowdown(fmt.Sprintf("A bystander's repair behind %d new failing instances", failures.size), loaded, quiet[0])
	return nil
}

func (f *fleet) deletions() backlog {
	return backlog{
		fleet: f, size: len(f.names), gap: deletesGap, pending: func(v view) bool { return v.deleting },
		send: func(ctx context.Context) error {
			log.Printf("Deleting %d instances", len(f.names))
			return forEach(ctx, f.names, func(ctx context.Context, name string) error {
				return f.parents.Delete(ctx, name, metav1.DeleteOptions{})
			})
		},
	}
}

func (f *fleet) failures(count int) backlog {
	return backlog{
		fleet: f, size: count, gap: failuresGap, pending: func(v view) bool { return v.exists && !v.failed },
		send: func(ctx context.Context) error {
			log.Printf("Creating %d failing instances", count)
			f.useSpec(map[string]any{"templateRef": map[string]any{"name": "failing"}})
			_, err := f.submit(ctx, count)
			return err
		},
	}
}

// sample sends the load, and starts repairs only while enough of it waits. There
// are none if the controller keeps up with the sender.
func (w backlog) sample(ctx context.Context, by *bystander) (series, error) {
	sending, sent := context.WithCancel(ctx)
	result := make(chan error, 1)
	go func() {
		defer sent()
		result <- w.send(ctx)
	}()
	due := func() bool {
		for float64(w.observer.count(w.pending)) < backlogShare*float64(w.size) {
			if pause(sending, backlogPoll) != nil {
				return false
			}
		}
		return true
	}
	millis, err := sampleWhile(ctx, due, len(by.names), w.gap, by.repairOne)
	return millis[0], errors.Join(err, <-result)
}
