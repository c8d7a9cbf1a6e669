package main

import (
	"context"
	"log"
)

// figures are what one side of a trial measured.
type figures struct {
	latency
	burstRates, createSeconds series
	memory                    memory
}

// trial is one controller against the floor, on a control plane of their own.
type trial struct {
	name           string
	floor, subject figures
}

// compare runs the small scenarios for templet, kro and the last release. Each has the floor
// beside it, so its ratios hold even if the machine has slowed down in between.
func (b *bench) compare(ctx context.Context) error {
	var status map[string]any
	var trials []trial
	defer func() { b.reportTrials(trials) }()
	run := func(name string, rounds int, start func(context.Context, *lab) (*fleet, error)) error {
		return b.inLab(func(ctx context.Context, l *lab) error {
			log.Printf("Comparing %s with the floor", name)
			subject, err := start(ctx, l)
			if err != nil {
				return err
			}
			var floor *fleet
			if floor, status, err = b.warmUp(ctx, l, subject, instanceForm(instanceSpec()), status); err != nil {
				return err
			}
			results, err := b.runTrial(ctx, []*fleet{floor, subject}, rounds)
			if err != nil {
				return err
			}
			trials = append(trials, trial{name: name, floor: results[0], subject: results[1]})
			for _, w := range waits() {
				// They are templet's alone, and its trial is the first.
				if len(trials) == 1 && b.wants(w.scenario) && err == nil {
					err = b.measureWait(ctx, l, floor, subject.controller, w)
				}
			}
			return err
		})(ctx)
	}
	err := run("templet", b.rounds, b.startTemplet)
	if err == nil && b.kro != "" {
		err = run("kro, tuned", b.rounds, func(ctx context.Context, l *lab) (*fleet, error) { return b.startKro(ctx, l, kroTuning()) })
	}
	if err == nil && b.kro != "" {
		// A round takes minutes here, and is bound by kro's own rate limit.
		err = run("kro, defaults", 1, func(ctx context.Context, l *lab) (*fleet, error) { return b.startKro(ctx, l, nil) })
	}
	if err == nil && b.release != "" {
		err = run("the last release", b.rounds, func(ctx context.Context, l *lab) (*fleet, error) {
			l.Binary = b.release
			return b.startTemplet(ctx, l)
		})
	}
	return err
}

// warmUp gives the subject and a new floor of that form their first few parents. Without a
// status for the floor, it takes the subject's.
func (b *bench) warmUp(ctx context.Context, l *lab, subject *fleet, parents form, status map[string]any) (floor *fleet, _ map[string]any, err error) {
	if _, err := subject.grow(ctx, b.scaled(warmUpInstances)); err != nil {
		return nil, nil, err
	}
	if status == nil {
		if status, err = subject.specimen(ctx); err != nil {
			return nil, nil, err
		}
	}
	if floor, err = l.startFloor(ctx, parents, status); err != nil {
		return nil, nil, err
	}
	_, err = floor.grow(ctx, b.scaled(warmUpInstances))
	return floor, status, err
}

// runTrial leaves the later rounds of creation to the end, since each grows the fleets.
func (b *bench) runTrial(ctx context.Context, fleets []*fleet, rounds int) ([]figures, error) {
	size, results := b.scaled(baseInstances), make([]figures, len(fleets))
	grow := func(f *fleet) (float64, error) {
		took, err := f.grow(ctx, size)
		return took.Seconds(), err
	}
	for i, f := range fleets {
		var err error
		results[i].memory, err = f.peakMemory(func() error {
			seconds, err := grow(f)
			if err == nil {
				results[i].createSeconds = series{seconds}
				_, err = f.burst(ctx, size)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if b.wants(scenarioLatency) {
		log.Print("Timing spaced changes")
		latencies, err := measureLatency(ctx, b.scaled(latencySamples), fleets...)
		if err != nil {
			return nil, err
		}
		for i := range results {
			results[i].latency = latencies[i]
		}
	}
	if b.wants(scenarioBurst) {
		log.Print("Timing bursts")
		rates, err := alternate(rounds, fleets, func(f *fleet) (float64, error) { return f.burst(ctx, size) })
		if err != nil {
			return nil, err
		}
		for i := range results {
			results[i].burstRates = rates[i]
		}
	}
	if b.wants(scenarioCreate) {
		log.Print("Timing creation")
		seconds, err := alternate(rounds-1, fleets, grow)
		if err != nil {
			return nil, err
		}
		for i := range results {
			results[i].createSeconds = append(results[i].createSeconds, seconds[i]...)
		}
	}
	return results, nil
}
