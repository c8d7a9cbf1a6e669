// Package faults edits a cluster at random while it breaks the controller's
// world, and compares what is left with a model that shares no code with it.
//
// A seed fixes the steps. It cannot fix how they interleave with the
// controller's work, so a failure may take a few runs to come back.
package faults

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// A soak gives each seed the same number of faults, so that one seed alone repeats its steps.
const (
	soakSeeds  = 20
	soakFaults = 100
)

var (
	soak      = flag.Bool("soak", false, "inject 100 faults or more with each seed")
	seedList  = flag.String("seeds", "", "comma-separated seeds; the default is 1, or 1 to 20 with -soak")
	atLeast   = flag.Int("faults", 0, "how many faults each seed injects at least; the default is 1, or 100 with -soak")
	onlyFault = flag.String("only", "", "inject no other kind of fault than this, as the list at the end of a run names it")
	showSteps = flag.Bool("steps", false, "log the steps of a seed that passes too")
	patience  = flag.Duration("patience", 2*time.Minute, "how long the controller may take to settle")
)

func TestFaults(t *testing.T) {
	faults := 1
	if *soak {
		faults = soakFaults
	}
	if len(chosenFaults(allFaults())) == 0 {
		t.Fatalf("-only: no fault is named %q", *onlyFault)
	}
	var mu sync.Mutex
	total := tally{}
	t.Cleanup(func() { t.Log("faults in all:", total) })
	for _, seed := range chosenSeeds(t) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			// A seed mostly waits, and has a cluster of its own.
			t.Parallel()
			hits := playSeed(t, seed, cmp.Or(*atLeast, faults))
			mu.Lock()
			defer mu.Unlock()
			for kind, count := range hits {
				total[kind] += count
			}
		})
	}
}

func playSeed(t *testing.T, seed uint64, faults int) (hits tally) {
	rig := startRig(t)
	idle := measureBaseline(t, rig)
	r := newRun(t, rig, seed)
	r.play(faults)
	r.tearDown()
	r.await("back at the baseline", func() error { return idle.compare(r) })
	r.note("back at the baseline")
	r.must(rig.checkLogs())
	r.must(r.checkWitnessed())
	t.Logf("faults: %s\nmoves: %s", r.hits, r.moves)
	if *showSteps {
		t.Log(strings.Join(r.steps, "\n"))
	}
	for _, fault := range chosenFaults(allFaults()) {
		if r.hits[fault.kind] == 0 {
			t.Errorf("no fault of kind %q hit anything", fault.kind)
		}
	}
	return r.hits
}

// chosenFaults leaves out the faults that -only does not name.
func chosenFaults(faults []fault) []fault {
	return slices.DeleteFunc(faults, func(f fault) bool { return *onlyFault != "" && f.kind != *onlyFault })
}

func chosenSeeds(t *testing.T) (seeds []uint64) {
	if *seedList == "" && *soak {
		for seed := range uint64(soakSeeds) {
			seeds = append(seeds, seed+1)
		}
		return seeds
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

// tally counts things by kind.
type tally map[string]int

func (t tally) sum() (sum int) {
	for _, count := range t {
		sum += count
	}
	return sum
}

func (t tally) String() string {
	text := strconv.Itoa(t.sum())
	for _, kind := range slices.Sorted(maps.Keys(t)) {
		text += fmt.Sprintf("\n%4d  %s", t[kind], kind)
	}
	return text
}
