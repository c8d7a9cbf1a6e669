package plan

import (
	"cmp"
	"slices"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
)

// A chart's hooks run one event at a time. The caller stores which event is
// under way, and moves on when a plan reports that it has ended. A hook is never repaired.
//
// What a hook leaves behind stays in the inventory, and goes with the instance.

// HookRun is the event whose hooks are under way. The zero value is none.
type HookRun struct {
	Event string
	// ID differs for each event and each change of inputs.
	ID string
}

func (r HookRun) precedesApply() bool { return object.EventAfterApply[r.Event] != "" }

func (r HookRun) isDeletion() bool {
	return r.Event == object.PreDelete || r.Event == object.PostDelete
}

func (o *Object) isHook() bool { return o.Entry.IsHook() }

// SetDeleteHooks makes a deletion wait for the hooks of an event. The next Refresh observes them.
func (s *Snapshot) SetDeleteHooks(run HookRun, objects []object.Rendered, caches Caches) {
	s.Hooks, s.recorded = run, false
	byID := make(map[object.ID]*Object, len(s.Objects))
	for _, o := range s.Objects {
		byID[o.Ref.ID()] = o
	}
	s.addHooks(objects, byID, caches)
	s.setObjects(byID)
	s.noteNamespaces(caches)
}

// addHooks adds the hooks of the event that is under way.
func (s *Snapshot) addHooks(objects []object.Rendered, byID map[object.ID]*Object, caches Caches) {
	s.hooks, s.hookNames = nil, map[object.ID]bool{}
	var due []object.Rendered
	for _, rendered := range objects {
		if rendered.Hook != nil {
			s.hookNames[rendered.ID()] = true
		}
		if object.RunsAt(rendered, s.Hooks.Event) {
			due = append(due, rendered)
		}
	}
	slices.SortFunc(due, func(a, b object.Rendered) int { return cmp.Compare(a.Hook.Order, b.Hook.Order) })
	kinds := kindsOf(caches)
	for _, rendered := range due {
		o := byID[rendered.ID()]
		switch {
		case o == nil:
			o = &Object{}
			byID[rendered.ID()] = o
		case o.Rendered != nil, !o.isHook() && s.Hooks.isDeletion():
			// An ordinary object has the name, and stands in for the hook.
			continue
		}
		if !o.isHook() {
			o.changeRole(inventory.Hook)
		}
		s.setRendered(o, rendered, kinds(rendered.Ref), caches)
		s.hooks = append(s.hooks, o)
	}
	// The hooks that follow the objects are observed too, so that a conflict over one is found first.
	following := object.EventAfterApply[s.Hooks.Event]
	for _, rendered := range objects {
		o := byID[rendered.ID()]
		if following == "" || !object.RunsAt(rendered, following) || o != nil && (o.Rendered != nil || o.Entry.WasApplied() || !o.isHook()) {
			continue
		}
		if o == nil {
			o = &Object{Entry: inventory.Entry{Source: inventory.Hook}}
			byID[rendered.ID()] = o
		}
		s.setRendered(o, rendered, kinds(rendered.Ref), caches)
	}
}

// changeRole is for an object that a later chart has as a hook, or no longer as one. Only which object it is carries over.
func (o *Object) changeRole(source inventory.Source) {
	entry := o.Entry.Blank()
	entry.UID, entry.Origin, entry.Source = o.Entry.UID, o.Entry.Origin, source
	o.Entry, o.drifted = entry, false
}

// goesBeforeHooks reports whether an ordinary object is applied before the first hook, which may need it.
func (s *Snapshot) goesBeforeHooks(o *Object) bool {
	if !s.Hooks.precedesApply() || o.Rendered == nil {
		return false
	}
	return o.Rendered.FromChartCRDs || slices.Contains(s.standIns, o.Ref.ID())
}

// outlivedItsEvent reports whether a hook has succeeded, and is still there only because new inputs cut its event short.
// It goes by the object's own policy, since today's chart may have another.
func (s *Snapshot) outlivedItsEvent(o *Object) bool {
	hasSucceeded := s.owns(o) && (!object.RunsToEnd(o.Ref) || o.Live.Job.State == object.JobComplete)
	if s.Hooks.Event != "" || s.withholds() || !hasSucceeded || !o.Live.Marks().GoesOnSuccess {
		return false
	}
	// A hook that still runs may need it.
	mayBeNeeded := s.any(func(other *Object) bool {
		return other.isHook() && other.Live != nil && other.Live.Job.State == object.JobRunning
	})
	return !mayBeNeeded && !isKept(candidateOf(o, pruned)) && !isKept(candidateOf(o, spent))
}

// Predecessor is what a first install has found of an earlier one.
type Predecessor int

// The predecessors.
const (
	NoPredecessor Predecessor = iota
	// OtherInstall is one by Helm, or the objects of other inputs. What follows is an upgrade.
	OtherInstall
	// SameInstall came from the same inputs, so its hooks have run.
	SameInstall
)

// Predecessor goes by the objects that have been read. One that every uninstall leaves says nothing.
func (s *Snapshot) Predecessor() (earlier Predecessor) {
	for _, o := range s.Objects {
		if o.Rendered == nil || o.isHook() || o.Live == nil {
			continue
		}
		found := o.Live.Marks()
		keptByPolicy := !found.Adopted && isKept(candidate{id: o.Ref.ID(), occasion: uninstalled, marks: found})
		keptForClaims := marks.ParseRelease(found.ReleasedFrom).ForClaims
		switch origin := o.Entry.Origin; {
		case origin.IsRestore():
			return SameInstall
		case keptByPolicy, keptForClaims, o.Rendered.FromChartCRDs, o.Ref.ID().IsContainer():
		case origin == inventory.ReleasedUnchanged:
			return SameInstall
		case o.Rendered.BesideChart:
			// With other inputs, it may have stood beside no chart.
		case origin == inventory.Released, s.wasInstalledByHelm(o):
			earlier = OtherInstall
		}
	}
	return earlier
}

// wasInstalledByHelm is false for another release's object that is merely in the way.
func (s *Snapshot) wasInstalledByHelm(o *Object) bool {
	if o.Reading == nil {
		return false
	}
	release := object.HelmReleaseOf(o.Reading.Object)
	_, conflict := s.claim(o)
	return release.Name != "" && (release == s.Render.HelmRelease || conflict == nil)
}

// IsGroundwork reports whether an object is applied ahead of the others of its step: a namespace, a kind, a quota or an account.
func IsGroundwork(id object.ID) bool { return stageOf(id) < stageContents }
