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

// limit adds a row whose target bounds the value itself.
func (r *report) limit(next row, value, most float64, unit string) {
	next.target, next.verdict = strings.TrimSpace(fmt.Sprintf("at most %g %s", most, unit)), verdict(value <= most)
	if math.IsNaN(value) {
		next.verdict = notMeasured
	}
	r.add(next)
}

// medians adds a row that compares the medians of two series, and returns it.
func (r *report) medians(measure, unit string, values series, baselineName string, baseline series, goal target) *row {
	r.ratio(measure, unit, values.median(), baselineName, baseline.median(), goal)
	added := &r.rows[len(r.rows)-1]
	added.result, added.baseline = values.summary(unit), baselineName+": "+baseline.summary(unit)
	return added
}

// summary gives the median, and the worst if there is more than one value.
func (s series) summary(unit string) string {
	if len(s) < 2 {
		return quantity(s.median(), unit)
	}
	return fmt.Sprintf("%s (worst of %d: %s)", quantity(s.median(), unit), len(s), quantity(s.worst(), unit))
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
	case value == starved():
		return fmt.Sprintf("more than %g s", bystanderPatience.Seconds())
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
