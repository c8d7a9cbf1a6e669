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

// trial is one contender against the floors, on a control plane of their own.
// Its floor has the changes of the fixed floor, and the creation of the like one.
type trial struct {
	contender
	floor, subject figures
}

// contender is a controller with one form of parents.
type contender struct {
	name   string
	rounds int
	start  func(context.Context, *lab) (*fleet, error)
	// judged is set for those that the targets are for.
	judged bool
}

const ofInstances, ofKind, tunedKro = "TemplateInstance", "a kind", "kro, tuned"

func (b *bench) contenders() (all []contender) {
	if b.form != formKind {
		all = append(all, contender{name: ofInstances, rounds: b.rounds, start: b.startTemplet, judged: true})
	}
	if b.form != formInstance {
		all = append(all, contender{name: ofKind, rounds: b.rounds, start: b.startKind, judged: true})
	}
	if b.kro != "" {
		all = append(all,
			contender{name: tunedKro, rounds: b.rounds, start: func(ctx context.Context, l *lab) (*fleet, error) { return b.startKro(ctx, l, kroTuning()) }},
			// A round takes minutes here, and is bound by kro's own rate limit.
			contender{name: "kro, defaults", rounds: 1, start: func(ctx context.Context, l *lab) (*fleet, error) { return b.startKro(ctx, l, nil) }})
	}
	if b.release != "" {
		all = append(all, contender{name: "the last release", rounds: b.rounds, start: func(ctx context.Context, l *lab) (*fleet, error) {
			l.Binary = b.release
			return b.startTemplet(ctx, l)
		}})
	}
	return all
}

// compare runs the small scenarios for each contender. Each has the floors
// beside it, so its ratios hold even if the machine has slowed down in between.
func (b *bench) compare(ctx context.Context) error {
	var trials []trial
	defer func() { b.reportTrials(trials) }()
	for _, c := range b.contenders() {
		err := b.inLab(func(ctx context.Context, l *lab) error {
			log.Printf("Comparing %s with the floor", c.name)
			t, err := b.runTrial(ctx, l, c)
			if err == nil {
				trials = append(trials, t)
			}
			return err
		})(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

// warmUp gives the subject and a new floor of its form and status their first few parents.
func (b *bench) warmUp(ctx context.Context, l *lab, subject *fleet, parents form) (floor *fleet, err error) {
	if _, err := subject.grow(ctx, b.scaled(warmUpInstances)); err != nil {
		return nil, err
	}
	status, err := subject.specimen(ctx)
	if err != nil {
		return nil, err
	}
	return b.warmFloor(ctx, l, likeFloor, parents, status)
}

func (b *bench) warmFloor(ctx context.Context, l *lab, on floor, parents form, status map[string]any) (*fleet, error) {
	f, err := l.startFloor(ctx, on, parents, status)
	if err == nil {
		_, err = f.grow(ctx, b.scaled(warmUpInstances))
	}
	return f, err
}

// runTrial leaves creation to the end, since each round grows the fleets.
func (b *bench) runTrial(ctx context.Context, l *lab, c contender) (trial, error) {
	t, size := trial{contender: c}, b.scaled(baseInstances)
	subject, err := c.start(ctx, l)
	if err != nil {
		return t, err
	}
	if _, err := subject.grow(ctx, b.scaled(warmUpInstances)); err != nil {
		return t, err
	}
	fixed, err := b.warmFloor(ctx, l, fixedFloor, instanceForm(map[string]any{}), fixedStatus())
	if err != nil {
		return t, err
	}
	for f, side := range map[*fleet]*figures{fixed: &t.floor, subject: &t.subject} {
		side.memory, err = f.peakMemory(func() error {
			_, err := f.grow(ctx, size)
			if err == nil {
				_, err = f.burst(ctx, size)
			}
			return err
		})
		if err != nil {
			return t, err
		}
	}
	if err := b.timeChanges(ctx, &t, fixed, subject); err != nil {
		return t, err
	}
	for _, w := range waits() {
		if c.name == ofInstances && b.wants(w.scenario) && err == nil {
			err = b.measureWait(ctx, l, fixed, subject.controller, w)
		}
	}
	if err == nil && b.wants(scenarioCreate) {
		err = b.timeCreation(ctx, l, &t, subject)
	}
	return t, err
}

func (b *bench) timeChanges(ctx context.Context, t *trial, fixed, subject *fleet) error {
	if b.wants(scenarioLatency) {
		log.Print("Timing spaced changes")
		latencies, err := measureLatency(ctx, b.scaled(latencySamples), fixed, subject)
		if err != nil {
			return err
		}
		t.floor.latency, t.subject.latency = latencies[0], latencies[1]
	}
	if b.wants(scenarioBurst) {
		log.Print("Timing bursts")
		rates, err := alternate(t.rounds, []*fleet{fixed, subject}, func(f *fleet) (float64, error) { return f.burst(ctx, b.scaled(baseInstances)) })
		if err != nil {
			return err
		}
		t.floor.burstRates, t.subject.burstRates = rates[0], rates[1]
	}
	return nil
}

func (b *bench) timeCreation(ctx context.Context, l *lab, t *trial, subject *fleet) error {
	// Only the creates are timed, so the status makes no difference.
	like, err := b.warmFloor(ctx, l, likeFloor, instanceForm(instanceSpec()), fixedStatus())
	if err != nil {
		return err
	}
	log.Print("Timing creation")
	seconds, err := alternate(t.rounds, []*fleet{like, subject}, func(f *fleet) (float64, error) {
		took, err := f.grow(ctx, b.scaled(baseInstances))
		return took.Seconds(), err
	})
	if err == nil {
		t.floor.createSeconds, t.subject.createSeconds = seconds[0], seconds[1]
	}
	return err
}
