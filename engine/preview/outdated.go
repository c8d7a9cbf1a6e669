package preview

import (
	"context"
	"maps"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// A plan takes a repeat of the applied render for what was applied. That is false for an object that is outdated:
// the rules of a render have changed since, or what a lookup finds has. This file compares those with the live objects.

// OfUnchanged returns how today's render of the applied inputs differs from the objects, which the controller
// leaves as they are. It returns nil if the subject has other inputs, and takes no Before.
func OfUnchanged(ctx context.Context, subject Subject) (*Preview, error) {
	if !subject.After.Through(ctx, engine.CheckBlockers) || !isApplied(subject.After) {
		return nil, nil
	}
	p := &Preview{Subject: subject}
	p.onlyOutdated = true
	return p.complete(ctx)
}

// withLiveLookups returns a status that has a render make its lookups again, as the next change of inputs will.
func withLiveLookups(status *api.InstanceStatus) *api.InstanceStatus {
	if status.Recording == nil {
		return status
	}
	copied, recording := *status, *status.Recording
	recording.Lookups, copied.Recording = false, &recording
	return &copied
}

// outdatedAmong leaves out what the controller has yet to do, and what differs only by a random value that could not be read.
func (p *Preview) outdatedAmong(changes []plan.Action) []plan.Action {
	redrawn, listed := redrawnBy(p.After), map[object.ID]bool{}
	for _, stored := range p.After.Instance.Status.RenderedResources {
		listed[object.RefOf(stored).ID()] = true
	}
	return slices.DeleteFunc(slices.Clone(changes), func(change plan.Action) bool {
		o := change.Object
		if !listed[o.Ref.ID()] {
			return false
		}
		settled := o.Live != nil && o.Entry.State() == inventory.Current && !o.Entry.Leaving && change.Verb != plan.Defer
		return !settled || redrawn[o.Ref.ID()]
	})
}

func redrawnBy(e *engine.Evaluation) map[object.ID]bool {
	ids := map[object.ID]bool{}
	for _, i := range e.Random.Drawn {
		ids[e.Objects[i].ID()] = true
	}
	return ids
}

// AgainstLive returns the preview with all that the change does to the outdated objects. Its shape may not be that of the controller's plan.
func (p *Preview) AgainstLive() *Preview {
	if len(p.applied) == 0 || len(p.changes) == 0 {
		return p
	}
	exact, redrawn := *p, redrawnBy(p.Before)
	exact.applied = maps.Clone(p.applied)
	for _, change := range p.changes {
		o, id := change.Object, change.Object.Ref.ID()
		knowsContent := o.Live != nil && o.Entry.State() == inventory.Current && !redrawn[id]
		if knowsContent && o.Entry.Content != inventory.ContentDigest(o.Live.UID, p.applied[id].JSON) {
			delete(exact.applied, id)
		}
	}
	if len(exact.applied) == len(p.applied) {
		return p
	}
	exact.describe(p.changes)
	return &exact
}
