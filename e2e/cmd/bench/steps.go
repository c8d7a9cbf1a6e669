package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const stepsNamespace = "steps"

// measureSteps takes turns between the floor's changes and the steps of waiting
// instances. Each instance gives one sample, and the first tenth warm up.
func (b *bench) measureSteps(ctx context.Context, l *lab, floor *fleet, controller *cluster.Controller) (floorMillis, stepMillis series, err error) {
	log.Print("Timing steps")
	count := b.scaled(stepSamples)
	warmUp := count/10 + 1
	waiting, err := l.waitingFleet(ctx, controller, warmUp+count)
	if err != nil {
		return nil, nil, err
	}
	applied := observe(ctx, l.core("configmaps", stepsNamespace))
	millis, err := alternate(warmUp+count, []*fleet{floor, waiting}, func(f *fleet) (float64, error) {
		if f == floor {
			return f.sample(ctx, maxGap)
		}
		return f.sampleStep(ctx, applied)
	})
	if err != nil {
		return nil, nil, err
	}
	return millis[0][warmUp:], millis[1][warmUp:], nil
}

// waitingFleet makes instances whose second step waits for their Widget.
func (l *lab) waitingFleet(ctx context.Context, controller *cluster.Controller, count int) (*fleet, error) {
	f, err := l.instanceFleet(ctx, stepsNamespace)
	if err != nil {
		return nil, err
	}
	f.controller, f.names = controller, numbered(0, count)
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	if err := l.apply(ctx, stepsNamespace, "steps.yaml", "GROUP", templetGroup); err != nil {
		return nil, err
	}
	if err := forEach(ctx, f.names, f.create); err != nil {
		return nil, err
	}
	if _, err := f.observer.await(ctx, f.names, func(v view) bool { return v.waiting }); err != nil {
		return nil, err
	}
	return f, f.settle(ctx)
}

// sampleStep makes the next Widget healthy, and times in milliseconds from
// sending that write to the watch event of the ConfigMap that waited for it.
func (f *fleet) sampleStep(ctx context.Context, applied *observer) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	names := f.names[f.changes : f.changes+1]
	value, start := f.nextValue(), time.Now()
	if err := f.write(ctx, names, value); err != nil {
		return 0, err
	}
	seen, err := applied.await(ctx, names, func(v view) bool { return v.exists })
	if err != nil {
		return 0, err
	}
	if seen.Before(start) {
		return 0, fmt.Errorf("the second step of %s did not wait for the first", names[0])
	}
	// The status writes that follow the apply must not slow the next sample.
	if _, err := f.observer.await(ctx, names, func(v view) bool { return v.ready }); err != nil {
		return 0, err
	}
	return seen.Sub(start).Seconds() * 1000, pause(ctx, minGap)
}
