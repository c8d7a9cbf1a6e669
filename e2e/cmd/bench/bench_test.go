package main

import (
	"math"
	"slices"
	"testing"
)

func TestPercentileIsByNearestRank(t *testing.T) {
	var descending series
	for value := 600; value > 0; value-- {
		descending = append(descending, float64(value))
	}
	for p, want := range map[float64]float64{0: 1, 50: 300, 99: 594, 100: 600} {
		if got := descending.percentile(p); got != want {
			t.Errorf("p%g = %g, want %g", p, got, want)
		}
	}
}

func TestTurnsAlternate(t *testing.T) {
	turn := 0.0
	got, err := alternate(3, []*fleet{{}, {}}, func(*fleet) (float64, error) { turn++; return turn, nil })
	if want := []series{{1, 4, 5}, {2, 3, 6}}; err != nil || !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("turns = %v, %v; want %v", got, err, want)
	}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		value, baseline float64
		goal            target
		want            string
	}{
		{12, 10, atMost(1.2), "met"},
		{13, 10, atMost(1.2), "**missed**"},
		{8, 10, atLeast(0.8), "met"},
		{7, 10, atLeast(0.8), "**missed**"},
		{math.NaN(), 10, atMost(1.2), notMeasured},
		{1, 0, atLeast(0.8), notMeasured},
		{1, 1, target{}, ""},
	} {
		var r report
		r.ratio("measure", "ms", c.value, "floor", c.baseline, c.goal)
		if got := r.rows[0].verdict; got != c.want {
			t.Errorf("%g against %g, %q: verdict %q, want %q", c.value, c.baseline, c.goal.text, got, c.want)
		}
	}
}
