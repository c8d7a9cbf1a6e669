package main

import (
	"fmt"
	"slices"
)

// headline is a figure that every trial gives as a ratio to its floor.
type headline struct {
	scenario, title, unit string
	value                 func(figures) float64
	target                target
}

func (b *bench) headlines() []headline {
	return []headline{
		{scenarioLatency, "Child change to visible output, p50", "ms", func(f figures) float64 { return f.millis.median() }, atMost(1.15)},
		{scenarioLatency, "Child change to visible output, p99", "ms", func(f figures) float64 { return f.millis.percentile(99) }, atMost(1.5)},
		{scenarioBurst, "Burst throughput", "changes/s", func(f figures) float64 { return f.burstRates.median() }, atLeast(0.85)},
		{scenarioCreate, fmt.Sprintf("Create %d instances until Ready", b.scaled(baseInstances)), "s",
			func(f figures) float64 { return f.createSeconds.median() }, atMost(3.5)},
	}
}

// goal is the target for a judged trial, and none for another.
func (t trial) goal(judged target) target {
	if t.judged {
		return judged
	}
	return target{}
}

func (b *bench) reportTrials(trials []trial) {
	if len(trials) == 0 {
		return
	}
	for _, h := range b.headlines() {
		if b.wants(h.scenario) {
			b.reportHeadline(h, trials)
		}
	}
	named := func(name string) int { return slices.IndexFunc(trials, func(t trial) bool { return t.name == name }) }
	if ours, kro := named(ofKind), named(tunedKro); b.wants(scenarioCreate) && ours >= 0 && kro >= 0 {
		rate := func(t trial) float64 { return float64(b.scaled(baseInstances)) / t.subject.createSeconds.median() }
		b.report.ratio("Creation rate: "+ofKind, "instances/s", rate(trials[ours]), tunedKro, rate(trials[kro]), atLeast(2))
	}
	if b.wants(scenarioLatency) {
		b.reportCosts(trials)
	}
	for _, t := range trials {
		b.report.add(row{measure: fmt.Sprintf("Peak memory at %d instances: %s", b.scaled(baseInstances), t.name), result: t.subject.memory.String()})
	}
}

func (b *bench) reportHeadline(h headline, trials []trial) {
	chart := panel{title: h.title, unit: h.unit, bars: []bar{{label: "floor", value: h.value(trials[0].floor)}}}
	for _, t := range trials {
		b.report.ratio(h.title+": "+t.name, h.unit, h.value(t.subject), "floor", h.value(t.floor), t.goal(h.target))
		chart.bars = append(chart.bars, bar{label: t.name, value: h.value(t.subject), ours: t.judged})
	}
	b.report.panels = append(b.report.panels, chart)
}

func (b *bench) reportRequests(name string, subject, floor usage, judged bool) {
	requests := func(cost usage) string { return fmt.Sprintf("%.3f writes, %.3f reads", cost.writes, cost.reads) }
	r := row{measure: "API requests per change: " + name, result: requests(subject), baseline: "floor: " + requests(floor)}
	r.ratio = times((subject.writes + subject.reads) / (floor.writes + floor.reads))
	if judged {
		r.target, r.verdict = "1 write, 0 reads", verdict(subject.writes == 1 && subject.reads == 0)
	}
	b.report.add(r)
}

func (b *bench) reportCosts(trials []trial) {
	for _, t := range trials {
		b.reportRequests(t.name, t.subject.cost, t.floor.cost, t.judged)
	}
	for _, t := range trials {
		b.report.ratio("Controller CPU per change: "+t.name, "ms", t.subject.cost.cpuSeconds*1000, "floor", t.floor.cost.cpuSeconds*1000, t.goal(atMost(2)))
	}
}
