package plan

import (
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// The rendered paths only add to what managedFields say, so they give way where status is short of room.
const (
	maxPathsBytes       = 32 << 10
	maxObjectsWithPaths = 1000
)

func (p Plan) inventory() (stored []api.RenderedResource) {
	unreleased, pathsRoom := p.unreleasedContainers(), maxPathsBytes
	if len(p.Actions) > maxObjectsWithPaths {
		pathsRoom = 0
	}
	for _, a := range p.Actions {
		o := a.Object
		if a.Verb == Skip && o.Live == nil && (o.CacheErr == nil || o.Reading != nil || !o.listed) {
			continue
		}
		if p.snapshot.Render.Suspended && !o.listed && !o.tookBack {
			continue
		}
		if a.Verb == Forget && (!p.staysIn(o) || !holdsAny(unreleased, o.Ref)) {
			continue
		}
		entry := p.entry(a)
		if len(entry.Paths) > pathsRoom {
			entry.Paths = ""
		}
		stored, pathsRoom = append(stored, entry.Stored()), pathsRoom-len(entry.Paths)
	}
	return stored
}

// entry clears the content digest of an object that awaits an apply or a prune,
// so that the next pass knows it even if this one is cut short.
func (p Plan) entry(a Action) inventory.Entry {
	s, o := p.snapshot, a.Object
	entry := o.Entry
	switch {
	case a.Verb == Fail && s.Goal != CorrectMarks:
		entry.Failed = true
	case a.Verb == Skip, a.Verb == Wait, a.awaitsOldObject(), p.frozen, s.retired(o) && !a.intended():
		entry.Failed = false
	}
	if o.isHook() {
		return p.hookEntry(a, entry)
	}
	if s.Goal != MatchRender || p.frozen {
		return entry
	}
	if o.Rendered != nil {
		entry.Source = sourceOf(o.Rendered)
	}
	// What is below a pause may have changed with the inputs, which only the rest of the render can tell.
	unknown := s.Render.Paused && o.Rendered == nil
	if !unknown {
		entry.Leaving = p.leaves(o) || a.Verb == Skip
	}
	entry.Clearance = p.clearanceOf(a)
	if entry.Leaving || unknown && !s.Render.SameInputs || o.Rendered != nil && s.applyReason(o) == Changed {
		entry.Content = ""
	}
	return entry
}

func sourceOf(rendered *object.Rendered) inventory.Source {
	switch {
	case rendered.FromChartCRDs:
		return inventory.ChartCRDs
	case object.IsCRD(rendered.ID()):
		return inventory.Templates
	}
	return ""
}

// staysIn reports whether a forgotten object is still in the cluster.
func (p Plan) staysIn(o *Object) bool {
	return o.Live != nil && !o.namespaceGoing && (o.done == nil || o.done.Verb == Release)
}

// unreleasedContainers are those that are still to be released. What they hold
// stays listed until then, since it may be the only reason.
func (p Plan) unreleasedContainers() (containers []container) {
	for _, a := range p.Actions {
		if held, isContainer := asContainer(a.Object); isContainer && p.leaves(a.Object) && (a.Verb == Release || a.Verb == Read || a.Verb == Fail) {
			containers = append(containers, held)
		}
	}
	return containers
}

func holdsAny(containers []container, ref object.Ref) bool {
	return slices.ContainsFunc(containers, func(held container) bool { return held.holds(ref) })
}
