package plan

import (
	"cmp"
	"slices"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
)

// A chart's hooks run one event at a time. The caller stores which event is
// under way, and moves on when a plan reports that it has ended. Each hook gets
// the run's ID, both on the object and in its entry, and the entry gets its result.
// So a finished hook is known after any crash, and is never repaired.
//
// What a hook leaves behind stays in the inventory, and goes with the instance.

// HookRun is the event whose hooks are under way. The zero value is none.
type HookRun struct {
	Event string
	// ID differs for each event and each change of inputs.
	ID string
}

func (r HookRun) precedesApply() bool {
	return r.Event == object.PreInstall || r.Event == object.PreUpgrade
}

func (r HookRun) isDeletion() bool {
	return r.Event == object.PreDelete || r.Event == object.PostDelete
}

func (o *Object) isHook() bool { return o.Entry.Source == inventory.Hook }

// SetDeleteHooks makes a deletion wait for the hooks of an event.
func (s *Snapshot) SetDeleteHooks(run HookRun, objects []object.Rendered) {
	s.Hooks, s.recorded = run, false
	byID := make(map[object.ID]*Object, len(s.Objects))
	for _, o := range s.Objects {
		byID[o.Ref.ID()] = o
	}
	s.addHooks(objects, byID)
	s.setObjects(byID)
	s.noteNamespaces()
}

// addHooks adds the hooks of the event that is under way.
func (s *Snapshot) addHooks(objects []object.Rendered, byID map[object.ID]*Object) {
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
	kinds := kindsOf(s.caches)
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
		o.becomeHook()
		s.setRendered(o, rendered, kinds(rendered.Ref))
		s.hooks = append(s.hooks, o)
	}
}

func (o *Object) becomeHook() {
	if digest := o.Entry.Digest; !o.isHook() {
		o.Entry.Digest, o.drifted = inventory.Digest{UID: digest.UID, Origin: digest.Origin, Source: inventory.Hook}, false
	}
}

// becomeOrdinary is for a hook's leftover that a later chart has among its objects.
func (o *Object) becomeOrdinary() {
	if digest := o.Entry.Digest; o.isHook() {
		o.Entry.Digest = inventory.Digest{UID: digest.UID, Origin: digest.Origin}
	}
}

func (s *Snapshot) ranNow(o *Object) bool {
	return s.Hooks.ID != "" && o.Entry.Run.Version == s.Hooks.ID
}

// noteHook puts into the entry that a hook was created, and how it ended.
func (s *Snapshot) noteHook(o *Object, live *object.Live) {
	if live == nil {
		return
	}
	digest, before, marked := &o.Entry.Digest, o.Entry.Digest, live.Marks()
	isNew := !o.Entry.Describes(live) || digest.Run.Version != marked.JobVersion
	if isNew && s.Hooks.ID != "" && marked.JobVersion == s.Hooks.ID && live.InstanceUID == s.Owner.UID && marked.WrittenByUs {
		digest.UID, digest.Run.Version, digest.Run.Result = inventory.UIDDigest(live.UID), s.Hooks.ID, object.Job{}
		// A create that seemed to fail has landed.
		o.Entry.Failed = false
	}
	switch {
	case !o.Entry.Describes(live):
	case !object.RunsToEnd(o.Ref):
		digest.Run.Result = object.Job{State: object.JobComplete}
	case live.Job.Finished():
		digest.Run.Result = live.Job
	}
	// The result must be stored before anything follows from it.
	s.recorded = s.recorded && *digest == before
}

// hookEntry is Plan.entry for a hook.
func (p Plan) hookEntry(a Action, entry inventory.Entry) inventory.Entry {
	s, o := p.snapshot, a.Object
	if o.Live != nil && o.Live.InstanceUID == s.Owner.UID && (o.Rendered == nil || s.ranNow(o)) {
		// No apply will come to end its taking back.
		entry.Origin = ""
	}
	if s.Goal == MatchRender && !p.frozen {
		if entry.Leaving = p.leaves(o); !s.Render.SameInputs && !s.ranNow(o) {
			entry.Content = ""
		}
	}
	return entry
}

// hookLeaves keeps what a hook has left, as Helm does, since the chart may depend
// on it. Only a Job or Pod under a name that the chart no longer gives is pruned.
func (p Plan) hookLeaves(o *Object) bool {
	s := p.snapshot
	if s.Goal == MatchRender {
		return !p.frozen && o.Rendered == nil && object.RunsToEnd(o.Ref) && !s.hookNames[o.Ref.ID()]
	}
	return s.Goal != CorrectMarks && !s.Hooks.isDeletion()
}

// outlivesAsHook reports whether a hook's leftover may hold data. Charts make such an object a hook so that an uninstall leaves it.
func outlivesAsHook(o *Object) bool {
	return o.isHook() && o.Live.Marks().Policy == "" && (holdsData(o.Ref.ID()) || o.Ref.ID().Is("", "Secret"))
}

// Predecessor is what a first install has found of an earlier one.
type Predecessor int

// The predecessors.
const (
	NoPredecessor Predecessor = iota
	// OtherInstall is a release of Helm, or the objects of other inputs. What follows is an upgrade.
	OtherInstall
	// SameInstall came from the same inputs, so its hooks have run.
	SameInstall
)

// Predecessor goes by the objects that have been read. One that every uninstall leaves says nothing.
func (s *Snapshot) Predecessor() (found Predecessor) {
	for _, o := range s.Objects {
		if o.Rendered == nil || o.isHook() || o.Live == nil {
			continue
		}
		switch origin := o.Entry.Origin; {
		case origin == inventory.Restored || origin == inventory.RestoredWithStatus:
			return SameInstall
		case o.Ref.ID().IsContainer() || o.Rendered.FromChartCRDs || marks.Kept(o.Live.Marks(), false) && !o.Live.Marks().Adopted:
		case origin == inventory.ReleasedUnchanged:
			return SameInstall
		case origin == inventory.Released, o.Reading != nil && o.Reading.Object.GetAnnotations()[object.AnnotationHelmRelease] != "":
			found = OtherInstall
		}
	}
	return found
}
