package main

import (
	"fmt"
	"math"
	"strings"
)

const notMeasured = "not measured"

// report collects the rows of the table and the panels of the chart.
type report struct {
	rows   []row
	panels []panel
}

type row struct {
	measure, result, baseline, ratio, target, verdict string
}

// target bounds a ratio. The zero value is no target.
type target struct {
	text string
	met  func(ratio float64) bool
}

func atMost(limit float64) target {
	return target{fmt.Sprintf("at most %g ×", limit), func(ratio float64) bool { return ratio <= limit }}
}

func atLeast(limit float64) target {
	return target{fmt.Sprintf("at least %g ×", limit), func(ratio float64) bool { return ratio >= limit }}
}

func (r *report) add(next row) { r.rows = append(r.rows, next) }

// ratio adds a row that compares a value with a baseline.
func (r *report) ratio(measure, unit string, value float64, baselineName string, baseline float64, goal target) {
	next := row{measure: measure, result: quantity(value, unit), baseline: baselineName + ": " + quantity(baseline, unit), target: goal.text}
	ratio := value / baseline
	next.ratio = times(ratio)
	switch {
	case goal.met == nil:
	case next.ratio == "":
		next.verdict = notMeasured
	default:
		next.verdict = verdict(goal.met(ratio))
	}
	r.add(next)
}

func (r *report) table() string {
	var text strings.Builder
	text.WriteString("| Measure | Result | Compared with | Ratio | Target | Verdict |\n|---|---|---|---|---|---|\n")
	for _, r := range r.rows {
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s | %s |\n", r.measure, r.result, r.baseline, r.ratio, r.target, r.verdict)
	}
	return text.String()
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func times(ratio float64) string {
	switch {
	case math.IsNaN(ratio) || math.IsInf(ratio, 0):
		return ""
	case ratio < 0.1:
		return fmt.Sprintf("%.3f ×", ratio)
	}
	return fmt.Sprintf("%.2f ×", ratio)
}

// quantity takes a value without a unit for a count.
func quantity(value float64, unit string) string {
	switch {
	case math.IsNaN(value):
		return notMeasured
	case unit == "":
		return fmt.Sprintf("%.0f", value)
	case value >= 100:
		return fmt.Sprintf("%.0f %s", value, unit)
	case value < 10:
		return fmt.Sprintf("%.2f %s", value, unit)
	}
	return fmt.Sprintf("%.1f %s", value, unit)
}

func (m memory) String() string {
	return fmt.Sprintf("PSS %s, RSS %s", quantity(m.pss, "MiB"), quantity(m.rss, "MiB"))
}
