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
		if !p.lists(a, unreleased) {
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

// lists reports whether an object belongs in the inventory.
func (p Plan) lists(a Action, unreleased []container) bool {
	o := a.Object
	switch {
	case p.snapshot.Render.Suspended && !o.listed && !o.tookBack:
		return false
	case a.Verb == Skip:
		return o.Live != nil || o.unseen() && o.listed
	case a.Verb == Forget:
		return o.staysInCluster() && slices.ContainsFunc(unreleased, func(held container) bool { return held.holds(o.Ref) })
	}
	return true
}

// entry is what to store about an object.
func (p Plan) entry(a Action) inventory.Entry {
	s, o := p.snapshot, a.Object
	entry := o.Entry
	switch {
	case a.Verb == Fail && s.Goal != CorrectMarks:
		entry.Failed = true
	case a.Verb == Skip, a.Verb == Wait, a.awaitsOldObject(), p.frozen, s.retired(o) && !a.intended():
		entry.Failed = false
	}
	if a.recreatesNow() {
		// Once the old object is gone, only the entry can tell that it was adopted.
		entry.Adopted = a.Adopted
	}
	labelled := o.Live != nil && o.Live.InstanceUID == s.Owner.UID
	willRun := o.Rendered != nil && !s.ranNow(o)
	if o.isHook() && labelled && !willRun {
		// No apply will come to end its taking back.
		entry.Origin = inventory.NoOrigin
	}
	if entry.Clearance = a.clearance; a.loss() != inventory.NoLoss {
		entry.Loss = a.loss()
	}
	if s.Goal != MatchRender || p.frozen {
		return entry
	}
	// Content is cleared ahead of an apply or a prune, so that the next pass knows of it even if this one is cut short.
	var outdated bool
	switch {
	case o.isHook():
		entry.Leaving, outdated = a.leaves(), !s.Render.SameInputs && !s.ranNow(o)
	case o.Rendered != nil:
		entry.Source, entry.Leaving = sourceOf(o.Rendered), a.Verb == Skip
		outdated = entry.Leaving || s.applyReason(o) == Changed
		isMarkedOrGone := labelled || o.Live == nil && !o.unseen()
		if entry.State() == inventory.TakenBack && isMarkedOrGone && s.mayStayAsItIs(o) {
			// No apply will come to end its taking back.
			entry.Origin, entry.Content = inventory.NoOrigin, contentAsItStays(o)
		}
	case s.Render.Paused:
		// What is below a pause may have changed with the inputs, which only the rest of the render can tell.
		outdated = entry.Leaving || !s.Render.SameInputs
	default:
		entry.Leaving, outdated = a.leaves(), a.leaves()
	}
	if outdated {
		entry.Content, entry.Version = "", ""
	}
	return entry
}

// contentAsItStays gives Entry.Content without an apply. That of an object which is gone is never compared.
func contentAsItStays(o *Object) string {
	if o.Live == nil {
		return o.Entry.Version
	}
	return inventory.ContentDigest(o.Live.UID, o.Rendered.JSON)
}

func sourceOf(rendered *object.Rendered) inventory.Source {
	switch {
	case rendered.FromChartCRDs:
		return inventory.ChartCRDs
	case object.IsCRD(rendered.ID()):
		return inventory.Templates
	}
	return inventory.NoSource
}

// staysInCluster is asked of a forgotten object.
func (o *Object) staysInCluster() bool {
	untouched := o.done == nil || o.endedWith(Release)
	return o.Live != nil && !o.namespaceGoing && untouched
}

// unreleasedContainers are those that are still to be released. What they hold
// stays listed until then, since it may be the only reason.
func (p Plan) unreleasedContainers() (containers []container) {
	for _, a := range p.Actions {
		mayBeReleased := a.leaves() && withVerb(Release, Read, Fail)(a)
		if held, isContainer := asContainer(a.Object); isContainer && mayBeReleased {
			containers = append(containers, held)
		}
	}
	return containers
}
