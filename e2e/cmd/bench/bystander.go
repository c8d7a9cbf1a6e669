package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	bystanderNamespace = "bystander"
	// noisyNamespace is the tenant that makes the load.
	noisyNamespace = "noisy"

	bystanderPatience = 30 * time.Second
	bystanderSlowdown = 10
	// bystanderInstances gives each repair under one load an object of its own, since repeated repairs back off.
	bystanderInstances = 60
	bystanderSamples   = 21
	quietGap           = 200 * time.Millisecond
	// loadedGap spreads the samples over two of the 10 s for which a load holds a worker.
	loadedGap = time.Second
)

// starved stands for a sample that outlasted the bystander's patience.
func starved() float64 { return math.Inf(1) }

// bystander is a tenant who does nothing wrong, and times what it asks for.
type bystander struct {
	*fleet
	widgetObserver     *observer
	creations, repairs atomic.Int64
}

// probe asks for one thing, and returns the moment when a watch showed it done.
type probe func(context.Context) (time.Time, error)

// startBystander starts templet, with a bystander that has a Template of its own and instances to repair.
func (b *bench) startBystander(ctx context.Context, l *lab) (*bystander, error) {
	f, err := l.templetFleet(ctx, bystanderNamespace)
	if err != nil {
		return nil, err
	}
	if f.controller, err = b.launchTemplet(l); err != nil {
		return nil, err
	}
	_, err = f.grow(ctx, bystanderInstances)
	return &bystander{fleet: f, widgetObserver: observe(ctx, f.widgets)}, err
}

func (by *bystander) createOne(ctx context.Context) (time.Time, error) {
	name := fmt.Sprintf("new-%05d", by.creations.Add(1))
	if err := by.create(ctx, name); err != nil {
		return time.Time{}, err
	}
	return by.observer.await(ctx, []string{name}, func(v view) bool { return v.ready })
}

// repairOne edits a Widget's spec. Only templet writes to it next, so a later generation is the repair.
func (by *bystander) repairOne(ctx context.Context) (time.Time, error) {
	turn := int(by.repairs.Add(1))
	name, patch := by.names[turn%len(by.names)], fmt.Appendf(nil, `{"spec":{"owner":"edit-%d"}}`, turn)
	edited, err := by.widgets.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	if err != nil {
		return time.Time{}, err
	}
	return by.widgetObserver.await(ctx, []string{name}, func(v view) bool { return v.generation > edited.GetGeneration() })
}

func (p probe) millis(ctx context.Context) (float64, error) {
	patience, cancel := context.WithTimeout(ctx, bystanderPatience)
	defer cancel()
	start := time.Now()
	done, err := p(patience)
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		return starved(), nil
	}
	return done.Sub(start).Seconds() * 1000, err
}

// sampleWhile starts the probes in turn, each once in every gap, for as long as due says so.
// No sample waits for an earlier one, or a long stall would count only once.
func sampleWhile(ctx context.Context, due func() bool, rounds int, gap time.Duration, probes ...probe) ([]series, error) {
	group, ctx := errgroup.WithContext(ctx)
	results := make([]series, len(probes))
	for i := range results {
		results[i] = make(series, rounds)
	}
	round := 0
	for ; round < rounds && ctx.Err() == nil && due(); round++ {
		for i, p := range probes {
			result := &results[i][round]
			group.Go(func() (err error) {
				*result, err = p.millis(ctx)
				return err
			})
			// The probes report a context that has ended.
			_ = pause(ctx, gap/time.Duration(len(probes)))
		}
	}
	err := group.Wait()
	for i := range results {
		results[i] = results[i][:round]
	}
	return results, err
}

func sampleSteadily(ctx context.Context, gap time.Duration, probes ...probe) ([]series, error) {
	return sampleWhile(ctx, func() bool { return true }, bystanderSamples, gap, probes...)
}

// sampleQuiet leaves each probe a gap of its own, so that none slows another.
func sampleQuiet(ctx context.Context, probes ...probe) ([]series, error) {
	return sampleSteadily(ctx, quietGap*time.Duration(len(probes)), probes...)
}

// slowdown holds the median to the target. One starved sample misses it too.
func (r *report) slowdown(measure string, loaded, quiet series) {
	added := r.medians(measure, "ms", loaded, "quiet", quiet, atMost(bystanderSlowdown))
	if loaded.worst() == starved() {
		added.verdict = verdict(false)
	}
}

// startNeighbours returns a bystander, and an empty fleet of the same controller in another namespace.
func (b *bench) startNeighbours(ctx context.Context, l *lab) (by *bystander, noisy *fleet, err error) {
	if by, err = b.startBystander(ctx, l); err != nil {
		return nil, nil, err
	}
	if noisy, err = l.templetFleet(ctx, noisyNamespace); err != nil {
		return nil, nil, err
	}
	noisy.controller = by.controller
	return by, noisy, nil
}
