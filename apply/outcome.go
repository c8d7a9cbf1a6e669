package apply

import (
	"errors"
	"fmt"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/apply/plan"
	"github.com/templet-io/templet/internal/object"
)

var (
	errAwaited = errors.New("it is being deleted, and other objects wait until its finalizers have run")
	errUnready = errors.New("a later step waits until it is healthy")
)

// Failure is why one object could not be applied or disposed of.
type Failure struct {
	Ref    object.Ref
	Reason string
	// Err may hold the server's words, and in them the object's values.
	Err error
}

// Outcome is what a pass did.
type Outcome struct {
	// Inventory is to be stored even when the pass failed.
	Inventory []api.RenderedResource
	// Applied followed a change of inputs; Repaired undid drift.
	Applied, Repaired []object.Ref
	Deleted, Released []object.Ref
	// Skipped counts objects bound for a terminating namespace.
	Skipped  int
	Failures []Failure
}

func outcomeOf(planned plan.Outcome) Outcome {
	failures := slices.Concat(planned.Unapplied, planned.Unremoved, planned.Unmarked)
	for _, awaited := range planned.Awaited {
		failures = append(failures, plan.Failure{Ref: awaited.Ref, Reason: api.ReasonDeletionBlocked, Err: errAwaited})
	}
	for _, waiting := range planned.Waiting {
		failures = append(failures, plan.Failure{Ref: waiting.Ref, Reason: api.ReasonApplyFailed, Err: fmt.Errorf("it waits for %s", waiting.For)})
	}
	for _, unready := range planned.Unready {
		failures = append(failures, plan.Failure{Ref: unready.Ref, Reason: api.ReasonApplyFailed, Err: errUnready})
	}
	return Outcome{
		Inventory: planned.Inventory, Applied: planned.Applied, Repaired: planned.Repaired,
		Deleted: planned.Deleted, Released: planned.Released, Skipped: planned.Skipped, Failures: failuresOf(failures),
	}
}

func failuresOf(planned []plan.Failure) (failures []Failure) {
	for _, failure := range planned {
		failures = append(failures, Failure{Ref: failure.Ref, Reason: failure.Reason, Err: failure.Err})
	}
	slices.SortStableFunc(failures, func(a, b Failure) int { return a.Ref.ID().Compare(b.Ref.ID()) })
	return failures
}
