package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// measureRunaway times a bystander's cheap instances of a Template that another tenant's instances never finish.
func (b *bench) measureRunaway(ctx context.Context, l *lab) error {
	if err := l.addNamespace(ctx, templetNamespace); err != nil {
		return err
	}
	cheap, err := l.loopingFleet(ctx, bystanderNamespace, "1")
	if err != nil {
		return err
	}
	noisy, err := l.loopingFleet(ctx, noisyNamespace, "10000")
	if err != nil {
		return err
	}
	if err := l.apply(ctx, templetNamespace, "runaway.yaml"); err != nil {
		return err
	}
	if cheap.controller, err = b.launchTemplet(l); err != nil {
		return err
	}
	if err := cheap.populate(ctx, warmUpInstances); err != nil {
		return err
	}
	by := &bystander{fleet: cheap}
	quiet, err := sampleQuiet(ctx, by.createOne)
	if err != nil {
		return err
	}
	log.Print("Creating runaway instances")
	if _, err := noisy.submit(ctx, b.scaled(runawayInstances)); err != nil {
		return err
	}
	loaded, err := sampleSteadily(ctx, loadedGap, by.createOne)
	if err != nil {
		return err
	}
	b.report.slowdown(fmt.Sprintf("A bystander's create beside %d runaway instances of the same Template", len(noisy.names)), loaded[0], quiet[0])
	return checkRunaway(ctx, noisy)
}

// loopingFleet makes instances whose render loops for the cube of turns.
func (l *lab) loopingFleet(ctx context.Context, namespace, turns string) (*fleet, error) {
	f, err := l.instanceFleet(ctx, namespace)
	if err != nil {
		return nil, err
	}
	f.useSpec(sharedSpec(map[string]any{"name": "turns", "value": turns}))
	return f, nil
}

// checkRunaway proves that the samples were taken under the load that they claim.
func checkRunaway(ctx context.Context, noisy *fleet) error {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	return cluster.Await(ctx, func() error {
		if noisy.observer.count(func(v view) bool { return v.reason == api.ReasonRenderLimitExceeded }) == 0 {
			return errors.New("no render ran into the limit")
		}
		return nil
	})
}
