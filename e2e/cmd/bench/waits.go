package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// wait is a ConfigMap that is not applied until the Widget of its name is healthy.
type wait struct {
	// scenario also names the namespace and the workload.
	scenario, title string
	// dependant is added to the name of a Widget's instance, for the instance that has the ConfigMap. A step has both in one.
	dependant string
}

func waits() []wait {
	return []wait{
		{scenario: scenarioSteps, title: "Healthy object to the next step's apply"},
		{scenario: scenarioDependants, title: "Healthy instance to its dependant's first object", dependant: "-client"},
	}
}

// measureWait takes turns between the floor's changes and the ends of waits.
// Each instance gives one sample, and the first tenth warm up.
func (b *bench) measureWait(ctx context.Context, l *lab, floor *fleet, controller *cluster.Controller, w wait) error {
	log.Print("Timing ", w.scenario)
	count := b.scaled(waitSamples)
	warmUp := count/10 + 1
	waiting, err := l.waitingFleet(ctx, controller, w, warmUp+count)
	if err != nil {
		return err
	}
	applied := observe(ctx, l.core("configmaps", w.scenario))
	var fromInstance series
	millis, err := alternate(warmUp+count, []*fleet{floor, waiting}, func(f *fleet) (float64, error) {
		if f == floor {
			return f.sample(ctx, maxGap)
		}
		sinceWrite, sinceReady, err := f.endWait(ctx, w, applied)
		fromInstance = append(fromInstance, sinceReady.Seconds()*1000)
		return sinceWrite.Seconds() * 1000, err
	})
	if err != nil {
		return err
	}
	floorMillis, fromObject := millis[0][warmUp:].median(), millis[1][warmUp:].median()
	if w.dependant == "" {
		b.report.ratio(w.title+", p50", "ms", fromObject, "floor", floorMillis, atMost(3))
		return nil
	}
	b.report.ratio(w.title+", p50", "ms", fromInstance[warmUp:].median(), "floor", floorMillis, atMost(3))
	b.report.ratio("The same, from the write that makes its object healthy", "ms", fromObject, "floor", floorMillis, target{})
	return nil
}

func (l *lab) waitingFleet(ctx context.Context, controller *cluster.Controller, w wait, count int) (*fleet, error) {
	f, err := l.instanceFleet(ctx, w.scenario)
	if err != nil {
		return nil, err
	}
	f.controller, f.names = controller, numbered(0, count)
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	if err := l.apply(ctx, w.scenario, w.scenario+".yaml", "GROUP", templetGroup); err != nil {
		return nil, err
	}
	isWaiting := func(v view) bool { return v.waiting }
	err = forEach(ctx, f.names, func(ctx context.Context, name string) error {
		if err := f.create(ctx, name); err != nil || w.dependant == "" {
			return err
		}
		spec := map[string]any{"templateRef": map[string]any{"name": "client"}, "dependsOn": []any{map[string]any{"name": name}}}
		if err := createInstance(ctx, f.parents, name+w.dependant, spec); err != nil {
			return err
		}
		_, err := f.observer.await(ctx, []string{name + w.dependant}, isWaiting)
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, f.awaitAll(ctx, isWaiting)
}

// endWait makes the next Widget healthy, and times the watch event of the ConfigMap that waited
// for it: since that write was sent, and since a watch showed the Widget's instance as Ready.
func (f *fleet) endWait(ctx context.Context, w wait, applied *observer) (sinceWrite, sinceReady time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	names := f.names[f.changes : f.changes+1]
	value, start := f.nextValue(), time.Now()
	if err := f.write(ctx, names, value); err != nil {
		return 0, 0, err
	}
	seen, err := applied.await(ctx, names, func(v view) bool { return v.exists })
	if err != nil {
		return 0, 0, err
	}
	if seen.Before(start) {
		return 0, 0, fmt.Errorf("the ConfigMap %s did not wait for its Widget", names[0])
	}
	isReady := func(v view) bool { return v.ready }
	ready, err := f.observer.await(ctx, names, isReady)
	if err != nil {
		return 0, 0, err
	}
	// The status writes that follow the apply must not slow the next sample.
	if _, err := f.observer.await(ctx, []string{names[0] + w.dependant}, isReady); err != nil {
		return 0, 0, err
	}
	return seen.Sub(start), seen.Sub(ready), pause(ctx, minGap)
}
