// Package faults edits a cluster at random while it breaks the controller's
// world, and compares what is left with a model that shares no code with it.
//
// A seed fixes the steps. It cannot fix how they interleave with the
// controller's work, so a failure may take a few runs to come back.
package faults

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const soakFaults = 200

var (
	soak     = flag.Bool("soak", false, "inject 200 faults or more, shared among the seeds")
	seedList = flag.String("seeds", "", "comma-separated seeds; the default is 1, or 1 to 5 with -soak")
	patience = flag.Duration("patience", 2*time.Minute, "how long the controller may take to settle")
)

func TestFaults(t *testing.T) {
	seeds := chosenSeeds(t)
	share := 1
	if *soak {
		share = (soakFaults + len(seeds) - 1) / len(seeds)
	}
	rig := startRig(t)
	idle := measureBaseline(t, rig)
	total := tally{}
	for _, seed := range seeds {
		passed := t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r := newRun(t, rig, seed)
			r.play(share)
			r.tearDown()
			r.await("back at the baseline", func() error { return idle.compare(rig) })
			r.must(rig.checkLog())
			t.Log(r.hits)
			for kind, count := range r.hits {
				total[kind] += count
			}
		})
		if !passed {
			// The next seed would start from this one's wreckage.
			return
		}
	}
	t.Log("in all:", total)
	for _, fault := range allFaults() {
		if total[fault.kind] == 0 {
			t.Errorf("no fault of kind %q hit anything", fault.kind)
		}
	}
}

func chosenSeeds(t *testing.T) (seeds []uint64) {
	if *seedList == "" && *soak {
		return []uint64{1, 2, 3, 4, 5}
	}
	if *seedList == "" {
		return []uint64{1}
	}
	for text := range strings.SplitSeq(*seedList, ",") {
		seed, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
		if err != nil {
			t.Fatalf("-seeds: %v", err)
		}
		seeds = append(seeds, seed)
	}
	return seeds
}

// tally counts the faults that hit something, by kind.
type tally map[string]int

func (t tally) sum() (sum int) {
	for _, count := range t {
		sum += count
	}
	return sum
}

func (t tally) String() string {
	text := fmt.Sprint(t.sum(), " faults")
	for _, kind := range slices.Sorted(maps.Keys(t)) {
		text += fmt.Sprintf("\n%4d  %s", t[kind], kind)
	}
	return text
}
