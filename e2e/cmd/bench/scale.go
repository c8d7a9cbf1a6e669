package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"time"
)

const (
	memoryTargetMiB = 300
	// linearSlack is how much more an instance may cost in the second half of the growth than in the first.
	linearSlack = 1.25
)

// step is one size of a growing fleet.
type step struct {
	instances     int
	memory        memory
	p50, floorP50 float64
}

// measureScale grows one fleet under one process. The floor stays small, and
// shows how much of any slowdown is the server's or the machine's.
func (b *bench) measureScale(ctx context.Context, l *lab) error {
	subject, err := b.startTemplet(ctx, l)
	if err != nil {
		return err
	}
	floor, err := b.warmUp(ctx, l, subject, instanceForm(instanceSpec()))
	if err != nil {
		return err
	}
	if _, err := floor.grow(ctx, b.scaled(baseInstances)-len(floor.names)); err != nil {
		return err
	}
	var steps []step
	growThrough := func(ctx context.Context, sizes ...int) error {
		for _, size := range sizes {
			s, err := b.growTo(ctx, subject, floor, b.scaled(size))
			if err != nil {
				return err
			}
			if len(steps) > 0 {
				s.memory = s.memory.max(steps[len(steps)-1].memory)
			}
			steps = append(steps, s)
			b.reportStep(s, steps[0], size == largeInstances)
		}
		return b.measureStartUp(ctx, l, subject)
	}
	if err := growThrough(ctx, baseInstances, middleInstances, largeInstances); err != nil {
		return err
	}
	b.reportGrowth(steps)
	if !b.wants(scenarioHuge) {
		return nil
	}
	// Each size has a timeout of its own, and what was measured stands if a later one fails.
	var sizes []int
	for size := 2 * largeInstances; size <= hugeInstances; size += largeInstances {
		sizes = append(sizes, size)
	}
	ctx, stop := whileMemoryLasts(ctx)
	err = growThrough(ctx, sizes...)
	return errors.Join(err, stop())
}

// measureStartUp times a new process until it is ready, until it shows a change, and until it has checked every instance.
func (b *bench) measureStartUp(ctx context.Context, l *lab, f *fleet) (err error) {
	log.Printf("Restarting templet with %d instances", len(f.names))
	f.controller.Stop()
	start := time.Now()
	note := func(until string) {
		b.report.add(row{measure: fmt.Sprintf("Start-up at %d instances, until %s", len(f.names), until), result: quantity(time.Since(start).Seconds(), "s")})
	}
	if f.controller, err = b.launchTemplet(l); err != nil {
		return err
	}
	note("it is ready")
	peak, err := f.peakMemory(func() error {
		ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
		defer cancel()
		if _, err := f.change(ctx, f.names[len(f.names)-1:]); err != nil {
			return err
		}
		note("an output follows its child")
		return l.catchUp(ctx, f, templetNamespace)
	})
	if err != nil {
		return err
	}
	note("its queues are empty")
	b.report.add(row{measure: fmt.Sprintf("Peak memory of a start-up at %d instances", len(f.names)), result: peak.String()})
	return nil
}

func (b *bench) growTo(ctx context.Context, subject, floor *fleet, instances int) (step, error) {
	log.Printf("Growing to %d instances", instances)
	peak, err := subject.peakMemory(func() error {
		_, err := subject.grow(ctx, instances-len(subject.names))
		if err == nil {
			_, err = subject.burst(ctx, b.scaled(baseInstances))
		}
		return err
	})
	if err != nil {
		return step{}, err
	}
	// A median needs fewer samples than p99 does.
	latencies, err := measureLatency(ctx, b.scaled(latencySamples/3), floor, subject)
	if err != nil {
		return step{}, err
	}
	peak = peak.max(treeMemory(subject.controller.PID()))
	return step{instances: instances, memory: peak, floorP50: latencies[0].millis.median(), p50: latencies[1].millis.median()}, nil
}

func (s step) String() string { return fmt.Sprintf("%d instances", s.instances) }

// reportStep compares one size with the first. The targets are for one size only.
func (b *bench) reportStep(s, first step, judged bool) {
	memoryRow, slowdown := row{measure: "Peak memory at " + s.String(), result: s.memory.String()}, target{}
	if judged {
		slowdown = atMost(1.2)
	}
	if judged && !math.IsNaN(s.memory.pss) {
		memoryRow.ratio, memoryRow.baseline = times(s.memory.pss/memoryTargetMiB), "the target"
		memoryRow.target, memoryRow.verdict = fmt.Sprintf("at most %d MiB PSS", memoryTargetMiB), verdict(s.memory.pss <= memoryTargetMiB)
	}
	b.report.add(memoryRow)
	b.report.ratio("p50 at "+s.String()+", beside the floor", "ms", s.p50, "floor", s.floorP50, target{})
	if s.instances > first.instances {
		b.report.ratio("p50 at "+s.String(), "ms", s.p50, "at "+first.String(), first.p50, slowdown)
	}
}

// reportGrowth takes three sizes.
func (b *bench) reportGrowth(steps []step) {
	latency := panel{title: "Child change to visible output, p50, by fleet size", unit: "ms"}
	memory := panel{title: "Peak memory with child processes, PSS", unit: "MiB"}
	for _, s := range steps {
		latency.bars = append(latency.bars, bar{label: s.String(), value: s.p50, ours: true})
		memory.bars = append(memory.bars, bar{label: s.String(), value: s.memory.pss, ours: true})
	}
	b.report.panels = append(b.report.panels, latency, memory)
	slope := func(from, to step) float64 {
		return 1024 * (to.memory.pss - from.memory.pss) / float64(to.instances-from.instances)
	}
	b.report.ratio("Linear growth: PSS per instance above "+steps[1].String(), "KiB", slope(steps[1], steps[2]),
		"below", slope(steps[0], steps[1]), atMost(linearSlack))
}
