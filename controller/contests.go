package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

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

// contests backs repairs off from a writer that keeps undoing them.
type contests struct {
	byObject map[object.Ref]*contest
}

type contest struct {
	repairs  int
	repaired time.Time
	rival    string
	// undone is set while drift waits for its repair.
	undone bool
	// held is set when this pass has put the repair off.
	held bool
}

func (c *contest) due() time.Time {
	if c.repairs < freeRepairs {
		return c.repaired
	}
	return c.repaired.Add(min(firstPause<<min(c.repairs-freeRepairs, 16), maxPause))
}

// over also ends a contest whose repair was due long ago, as for an object no longer rendered.
func (c *contest) over() time.Time {
	if c.undone {
		return c.due().Add(calm)
	}
	return c.repaired.Add(calm)
}

func (c *contests) mayRepair(ref object.Ref, live *object.Live) bool {
	run := c.byObject[ref]
	if run == nil || time.Now().After(run.over()) {
		delete(c.byObject, ref)
		return true
	}
	run.undone, run.rival = true, "something that deletes it"
	if live != nil {
		run.rival = "field manager " + cmp.Or(live.LastWriters, "unknown")
	}
	run.held = time.Now().Before(run.due())
	return !run.held
}

func (c *contests) repaired(refs []object.Ref) {
	for _, ref := range refs {
		if c.byObject == nil {
			c.byObject = map[object.Ref]*contest{}
		}
		run := cmp.Or(c.byObject[ref], &contest{})
		run.repairs++
		run.repaired, run.undone = time.Now(), false
		c.byObject[ref] = run
	}
}

// summary describes the contested objects, and says when to look again.
func (c *contests) summary() (message string, recheck time.Duration) {
	var contested []string
	var wake next
	for ref, run := range c.byObject {
		if time.Now().After(run.over()) {
			delete(c.byObject, ref)
			continue
		}
		if run.repairs < freeRepairs || run.repairs == freeRepairs && !run.undone {
			continue
		}
		contested = append(contested, fmt.Sprintf("%s is repeatedly changed by %s", ref, run.rival))
		wake.notAfter(time.Until(run.over()))
		if run.held {
			run.held = false
			wake.notAfter(time.Until(run.due()))
		}
	}
	if len(contested) == 0 {
		return "", 0
	}
	slices.Sort(contested)
	return strings.Join(contested, "; ") + "; repairs are backing off, and sync.ignoreFields can leave a field to its other writer", wake.after
}
