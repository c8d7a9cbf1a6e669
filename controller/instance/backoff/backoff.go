// Package backoff slows the repairs of an object that another writer keeps changing.
package backoff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/internal/object"
)

const (
	// freeRepairs in a row are made at once. A person gives up before that; a controller does not.
	freeRepairs = 5
	// calm is how long a repair must last for the run to be over.
	calm       = 10 * time.Second
	firstPause = time.Second
	maxPause   = 5 * time.Minute
)

// Repairs has the recent repairs of one instance. The zero value is ready for use.
type Repairs struct {
	byObject map[object.Ref]*repairRun
}

// repairRun is the repairs of one object that followed each other closely.
type repairRun struct {
	repairs  int
	repaired time.Time
	// rival names the writer that undoes the repairs, for the status.
	rival string
	// undone is set while drift waits for its repair.
	undone bool
	// held is set when this pass has put the repair off.
	held bool
}

func (r *repairRun) due() time.Time {
	if r.repairs < freeRepairs {
		return r.repaired
	}
	return r.repaired.Add(min(firstPause<<min(r.repairs-freeRepairs, 16), maxPause))
}

// over also ends a run whose repair was due long ago, as for an object no longer rendered.
func (r *repairRun) over() time.Time {
	if r.undone {
		return r.due().Add(calm)
	}
	return r.repaired.Add(calm)
}

// Allow reports whether drift may be repaired now. Live is nil for a deleted object.
func (b *Repairs) Allow(ref object.Ref, live *object.Live) bool {
	run := b.byObject[ref]
	if run == nil || time.Now().After(run.over()) {
		delete(b.byObject, ref)
		return true
	}
	run.undone, run.rival = true, "something that deletes it"
	if live != nil {
		run.rival = "field manager " + cmp.Or(live.LastWriters, "unknown")
	}
	run.held = time.Now().Before(run.due())
	return !run.held
}

// Made counts a repair of each object.
func (b *Repairs) Made(refs []object.Ref) {
	for _, ref := range refs {
		if b.byObject == nil {
			b.byObject = map[object.Ref]*repairRun{}
		}
		run := cmp.Or(b.byObject[ref], &repairRun{})
		run.repairs++
		run.repaired, run.undone = time.Now(), false
		b.byObject[ref] = run
	}
}

// ForgetUnserved ends the run of an object that went with its kind. No writer has contested it.
func (b *Repairs) ForgetUnserved(failures []plan.Failure) {
	for _, failure := range failures {
		if errors.Is(failure.Err, object.ErrUnknownKind) {
			delete(b.byObject, failure.Ref)
		}
	}
}

// Summary describes the contested objects, whose repairs a rival keeps undoing, and says when to look again.
func (b *Repairs) Summary() (message string, recheck time.Duration) {
	var contested []string
	var wake work.Next
	for ref, run := range b.byObject {
		if time.Now().After(run.over()) {
			delete(b.byObject, ref)
			continue
		}
		if lastFreeOneHolds := run.repairs == freeRepairs && !run.undone; run.repairs < freeRepairs || lastFreeOneHolds {
			continue
		}
		contested = append(contested, fmt.Sprintf("%s is repeatedly changed by %s", ref, cmp.Or(run.rival, "another writer")))
		wake.NotAfter(time.Until(run.over()))
		if run.held {
			run.held = false
			wake.NotAfter(time.Until(run.due()))
		}
	}
	if len(contested) == 0 {
		return "", 0
	}
	slices.Sort(contested)
	return strings.Join(contested, "; ") + "; repairs are backing off, and sync.ignoreFields can leave a field to its other writer", wake.After
}
