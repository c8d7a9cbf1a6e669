package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

// run is one seed. Nothing that depends on timing may draw from random or call
// serial, or the seed would no longer fix the steps.
type run struct {
	*rig
	model
	t      *testing.T
	seed   uint64
	random *rand.Rand
	issued int

	started time.Time
	steps   []string
	// hits counts the faults that hit something, moves those of the workloads, and witnessed the writes in each namespace.
	hits, moves, witnessed tally

	workloads []workload
	// rested has the workloads that have not moved since the cluster last matched the model.
	rested []workload
	// protected has the workloads' objects that nothing has a right to delete.
	protected map[id]types.UID
	history   history

	// kept has the objects that were there when things last settled, and that nothing has had a right to delete since.
	kept map[id]types.UID
	// bystanders has the resourceVersion of each object that the controller must leave alone.
	bystanders map[id]string
	// orphans may outlive their place in a render.
	orphans map[id]bool
	// leaving has the names of instances whose deletion may not be over.
	leaving map[string]bool
}

func newRun(t *testing.T, rig *rig, seed uint64) *run {
	return &run{
		rig: rig, t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), started: time.Now(),
		hits: tally{}, moves: tally{}, witnessed: tally{}, protected: map[id]types.UID{},
		history: history{runs: map[facet]types.UID{}, passwords: map[facet]string{}},
		kept:    map[id]types.UID{}, bystanders: map[id]string{}, orphans: map[id]bool{}, leaving: map[string]bool{},
	}
}

// play goes on, four rounds at a time, until enough faults have hit. The last
// two kill nothing, so that the process whose leaks are measured has had work to do.
func (r *run) play(faults int) {
	r.populate()
	r.startWorkloads()
	r.settle()
	for cycle := 0; r.hits.sum() < faults; cycle++ {
		outage := []fault{serverRestart, backupRestore}[cycle%2]
		r.round(append(proxyFaults(), controllerKill, controllerStop, leaseWithheld, outage))
		r.round(append(proxyFaults(), controllerKill, coldServer, backupRestore, etcdRestore))
		r.round(proxyFaults())
		r.round([]fault{unseenWrite})
	}
}

func (r *run) round(faults []fault) {
	if faults = chosenFaults(faults); len(faults) == 0 {
		return
	}
	r.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	for _, fault := range faults {
		r.awaitLeader()
		r.note("FAULT %s", fault.kind)
		if fault.inject(r) {
			r.hits[fault.kind]++
		} else {
			r.note("it hit nothing, and is not counted")
		}
		// Later edits would mend most of what a fault has left wrong.
		if r.coin() {
			r.unblock()
			r.converge()
		}
	}
	r.unblock()
	r.settle()
	// Every edit above may have caused an apply pass, which would hide an output that only such a pass refreshes.
	for range 4 {
		r.changeChildStatus()
	}
	r.await("outputs are live", r.check)
}

func (r *run) note(format string, args ...any) {
	r.steps = append(r.steps, fmt.Sprintf("%7.2fs  ", time.Since(r.started).Seconds())+fmt.Sprintf(format, args...))
}

func (r *run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("seed %d: %v\n\nsteps:\n%s\n\n%srun it again with -seeds %d, and with -soak or -faults if this run had them",
			r.seed, err, strings.Join(r.steps, "\n"), r.logTails(), r.seed)
	}
}

func (r *run) await(what string, check func() error) {
	r.t.Helper()
	err := cluster.AwaitWithin(r.t.Context(), *patience, func() error {
		start := time.Now()
		err := check()
		if err != nil {
			// An audit reads the whole cluster. Without a rest, it would take the processor from what it waits for.
			time.Sleep(min(4*time.Since(start), 2*time.Second))
		}
		return err
	})
	if err != nil {
		// Either of these says more than a timeout does.
		r.must(r.checkLogs())
		r.must(r.witness.checkIntrusions())
		r.must(fmt.Errorf("still waiting for %q after %s:\n%w", what, *patience, err))
	}
}

func (r *run) serial() int {
	r.issued++
	return r.issued
}

func (r *run) coin() bool { return r.random.IntN(2) == 0 }

func pick[T any](r *run, from []T) T { return from[r.random.IntN(len(from))] }

func without[T comparable](from []T, unwanted T) []T {
	return slices.DeleteFunc(slices.Clone(from), func(item T) bool { return item == unwanted })
}
