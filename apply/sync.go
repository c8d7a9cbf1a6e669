package apply

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// Desired is a render to bring the cluster to.
type Desired struct {
	// Objects have their namespaces, and are not repeated.
	Objects []object.Rendered
	// SameInputs says that the inventory came from the same inputs. An intact
	// object is then left alone, even if random values have changed its render.
	SameInputs bool
	// Record must store the inventory. It is called before anything is applied.
	Record func(inventory []api.RenderedResource, skipped int) error
	// MayRepair can put off the repair of a drifted object. Live is nil for a deleted one.
	MayRepair func(ref object.Ref, live *object.Live) bool
}

// Sync applies what changed or drifted, stage by stage, and prunes if all of
// that succeeded. The error is Record's, or says that a deletion policy is
// invalid; nothing was changed then.
func (s *Session) Sync(ctx context.Context, desired Desired) (Outcome, error) {
	if err := CheckPolicies(desired.Objects); err != nil {
		return Outcome{}, err
	}
	r := &run{Session: s, entries: s.inventory()}
	changes, stale := r.plan(desired)
	if len(changes) > 0 {
		if err := desired.Record(r.entries.sorted(), r.outcome.Skipped); err != nil {
			return Outcome{}, err
		}
	}
	for _, stage := range inStages(changes, func(c *change) object.ID { return c.rendered.ID() }) {
		if len(stage) > 0 && !r.blocked {
			r.applyStage(ctx, stage)
		}
	}
	if !r.blocked && !r.keepStale {
		r.dispose(ctx, stale)
	}
	return r.finish(), nil
}

// run is the state of one Sync or DisposeAll.
type run struct {
	*Session
	entries inventory
	outcome Outcome
	// blocked is set by a failure that stops later stages and pruning.
	blocked bool
	// keepStale stops pruning alone: what replaces the stale objects is not there yet.
	keepStale bool
}

func (r *run) finish() Outcome {
	r.outcome.Inventory = r.entries.sorted()
	slices.SortStableFunc(r.outcome.Failures, func(a, b Failure) int { return a.Ref.ID().Compare(b.Ref.ID()) })
	return r.outcome
}

// plan brings the entries in line with the render, and clears the content
// digest of each that now awaits an apply or a prune.
func (r *run) plan(desired Desired) (changes []*change, stale []*api.RenderedResource) {
	wanted := make(map[object.ID]bool, len(desired.Objects))
	for _, rendered := range desired.Objects {
		wanted[rendered.ID()] = true
	}
	keepMembers := desired.SameInputs && r.wantUnrendered(wanted)
	for _, rendered := range desired.Objects {
		if keepMembers && r.entries[rendered.ID()] == nil {
			continue
		}
		if next := r.planOne(rendered, desired); next != nil {
			changes = append(changes, next)
		}
	}
	for id, entry := range r.entries {
		if !wanted[id] {
			clearContent(entry)
			stale = append(stale, entry)
		}
	}
	return changes, stale
}

// wantUnrendered keeps the objects that the same inputs gave before and this
// render lacks, as when a name is random, provided that all of them are intact.
func (r *run) wantUnrendered(wanted map[object.ID]bool) bool {
	var unrendered []object.ID
	for id, entry := range r.entries {
		if last := parseReceipt(entry.Digest); !wanted[id] && last.content != "" {
			if live, err := r.Cluster.Rendered(object.RefOf(*entry)); r.drifted(last, live, err) {
				return false
			}
			unrendered = append(unrendered, id)
		}
	}
	for _, id := range unrendered {
		wanted[id] = true
	}
	return len(unrendered) > 0
}

func (r *run) planOne(rendered object.Rendered, desired Desired) *change {
	live, cacheErr := r.Cluster.Rendered(rendered.Ref)
	entry := r.entries[rendered.ID()]
	if rendered.Namespace != "" && r.Cluster.Terminating(rendered.Namespace) {
		r.skip(rendered.ID(), live == nil && cacheErr == nil)
		return nil
	}
	if entry == nil {
		entry = &api.RenderedResource{Kind: rendered.Kind, Namespace: rendered.Namespace, Name: rendered.Name, Digest: receipt{}.String()}
		r.entries[rendered.ID()] = entry
	}
	last := parseReceipt(entry.Digest)
	// An existing object is read in its old version until the new one has been applied.
	if last.object == "" {
		entry.APIVersion = rendered.APIVersion
	}
	next := &change{rendered: rendered, entry: entry, last: last, cached: live}
	switch {
	case last.content == "" || !desired.SameInputs && (live == nil || last.content != contentDigest(live.UID, rendered)):
		clearContent(entry)
	case !r.drifted(last, live, cacheErr) && entry.Status == "" && r.Ignored.covers(r.WasIgnored):
		if live != nil {
			// Ignoring more needs no apply, which could draw new random values.
			last.fields = fieldsDigest(live, r.Ignored)
			entry.Digest = last.String()
		}
		return nil
	case entry.Status != "" || cacheErr != nil || live != nil && live.Terminating:
		// No rival is behind these, and they must be reported at once.
		next.repair = true
	case desired.MayRepair(rendered.Ref, live):
		next.repair = true
	default:
		return nil
	}
	return next
}

func clearContent(entry *api.RenderedResource) {
	if last := parseReceipt(entry.Digest); last.content != "" {
		last.content = ""
		entry.Digest = last.String()
	}
}

// skip leaves an object to its terminating namespace. Its entry goes when it does.
func (r *run) skip(id object.ID, gone bool) {
	r.outcome.Skipped++
	if entry := r.entries[id]; gone {
		delete(r.entries, id)
	} else if entry != nil {
		entry.Status = ""
		clearContent(entry)
	}
}

// applyStage changes nothing unless the server would accept every change. The
// first needs no dry run of its own: it is applied when the others have passed theirs.
func (r *run) applyStage(ctx context.Context, changes []*change) {
	send := func(changes []*change, dryRun bool) {
		if r.blocked && !dryRun {
			return
		}
		open := slices.DeleteFunc(slices.Clone(changes), func(c *change) bool { return c.err != nil })
		forEach(open, func(c *change) { c.err = r.send(ctx, c, dryRun) })
		for _, c := range open {
			if c.err != nil {
				r.fail(c)
			} else if !dryRun {
				r.succeed(c)
			}
		}
	}
	send(changes[1:], true)
	send(changes[:1], r.blocked)
	send(changes[1:], false)
}

func (r *run) fail(c *change) {
	if apierrors.HasStatusCause(c.err, corev1.NamespaceTerminatingCause) {
		r.skip(c.rendered.ID(), true)
		return
	}
	failure := Failure{Ref: c.rendered.Ref, Reason: api.ReasonApplyFailed, Err: c.err}
	if _, isConflict := errors.AsType[conflictError](c.err); isConflict {
		failure.Reason = api.ReasonOwnershipConflict
	} else if errors.Is(c.err, errTerminating) {
		r.keepStale = true
	} else {
		r.blocked = true
	}
	c.entry.Status = entryFailed
	r.outcome.Failures = append(r.outcome.Failures, failure)
}

func (r *run) succeed(c *change) {
	c.entry.APIVersion = c.rendered.APIVersion
	c.entry.Status, c.entry.Adopted, c.entry.ObservedGeneration = "", c.adopted, c.generation
	c.entry.Digest = receipt{
		object: objectDigest(c.result.UID), content: contentDigest(c.result.UID, c.rendered),
		fields: fieldsDigest(c.result, r.Ignored), shared: c.last.shared,
	}.String()
	if !c.repair {
		r.outcome.Applied = append(r.outcome.Applied, c.rendered.Ref)
	} else if c.cached == nil || !c.cached.SameContent(c.result) {
		r.outcome.Repaired = append(r.outcome.Repaired, c.rendered.Ref)
	}
}
