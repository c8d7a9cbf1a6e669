package main

import (
	"context"
	"math"
	"slices"
	"time"
)

const (
	minGap, maxGap = 20 * time.Millisecond, 200 * time.Millisecond
	// stride is a prime, so that successive changes spread over the whole fleet.
	stride = 7919
)

// series is repeated measurements of one thing.
type series []float64

// percentile is by nearest rank, and NaN for no measurement.
func (s series) percentile(p float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	rank := int(math.Ceil(p * float64(len(s)) / 100))
	return slices.Sorted(slices.Values(s))[max(rank, 1)-1]
}

func (s series) median() float64 { return s.percentile(50) }

func (s series) worst() float64 { return s.percentile(100) }

// sample times one change in milliseconds. The gap after it, of at most
// longestGap, lets a slow controller finish the passes that its own write sets off.
func (f *fleet) sample(ctx context.Context, longestGap time.Duration) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	at := f.changes * stride % len(f.names)
	took, err := f.change(ctx, f.names[at:at+1])
	if err != nil {
		return 0, err
	}
	return took.Seconds() * 1000, pause(ctx, min(max(2*took, minGap), longestGap))
}

// alternate measures each fleet count times. Turns go ABBA, so that neither
// the machine's drift nor the order favours one.
func alternate(count int, fleets []*fleet, measure func(*fleet) (float64, error)) ([]series, error) {
	results := make([]series, len(fleets))
	for round := range count {
		for turn := range fleets {
			if round%2 == 1 {
				turn = len(fleets) - 1 - turn
			}
			value, err := measure(fleets[turn])
			if err != nil {
				return nil, err
			}
			results[turn] = append(results[turn], value)
		}
	}
	return results, nil
}

// latency is a fleet's spaced changes, and what each cost its controller.
type latency struct {
	millis series
	cost   usage
}

// measureLatency warms up with a tenth as many changes as it then times.
func measureLatency(ctx context.Context, count int, fleets ...*fleet) ([]latency, error) {
	sample := func(f *fleet) (float64, error) { return f.sample(ctx, maxGap) }
	if _, err := alternate(count/10+1, fleets, sample); err != nil {
		return nil, err
	}
	before, err := settledUsage(ctx, fleets)
	if err != nil {
		return nil, err
	}
	millis, err := alternate(count, fleets, sample)
	if err != nil {
		return nil, err
	}
	after, err := settledUsage(ctx, fleets)
	if err != nil {
		return nil, err
	}
	results := make([]latency, len(fleets))
	for i := range fleets {
		results[i] = latency{millis: millis[i], cost: after[i].perChange(before[i], count)}
	}
	return results, nil
}

func settledUsage(ctx context.Context, fleets []*fleet) (usages []usage, err error) {
	for _, f := range fleets {
		if err := f.settle(ctx); err != nil {
			return nil, err
		}
		spent, err := f.usage()
		if err != nil {
			return nil, err
		}
		usages = append(usages, spent)
	}
	return usages, nil
}
