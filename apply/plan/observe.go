package plan

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

// Caches answers from memory what a Snapshot starts from.
type Caches interface {
	// Resource returns object.ErrUnknownKind for a kind that is not served.
	Resource(kind schema.GroupVersionKind) (object.Resource, error)
	// Rendered returns an object that carries our label, or nil.
	Rendered(ref object.Ref) (*object.Live, error)
	// Terminating reports whether a namespace is being deleted.
	Terminating(namespace string) bool
}

// Judge returns the health of an object.
type Judge func(object.Ref, *object.Live) verdict.Verdict

// Observe compares an inventory with the caches.
func Observe(settings Settings, entries []inventory.Entry, caches Caches) *Snapshot {
	s := &Snapshot{Settings: settings, recorded: true, oldVersions: map[object.ID]*OldVersion{}}
	for _, old := range settings.Memory.OldVersions {
		s.oldVersions[old.ID()] = &old
	}
	kinds := kindsOf(caches)
	byID := make(map[object.ID]*Object, len(entries))
	for _, entry := range entries {
		o := &Object{Entry: entry, listed: true}
		s.lookUp(o, o.Entry.Ref, caches)
		// An entry that was recorded before its CRD existed had to guess the scope.
		if o.Live == nil && o.Ref.Namespace != "" && kinds(o.Ref).clusterScoped() {
			o.Entry.Ref.Namespace = ""
			s.lookUp(o, o.Entry.Ref, caches)
		}
		if twin := byID[o.Ref.ID()]; twin == nil || !twin.Entry.WasApplied() {
			byID[o.Ref.ID()] = o
		}
	}
	s.setObjects(byID)
	if settings.Goal == DeleteAll || settings.Goal == ReleaseAll {
		s.noteNamespaces(caches)
	}
	return s
}

// SetRender makes it the goal to match a render. It may be called again with another.
func (s *Snapshot) SetRender(render Render, caches Caches) {
	s.Goal, s.Render, s.Hooks, s.recorded = MatchRender, render, render.Hooks, false
	byID := make(map[object.ID]*Object, len(s.Objects))
	for _, o := range s.Objects {
		if o.Rendered, o.Accepted = nil, false; o.listed || o.Entry.WasApplied() {
			byID[o.Ref.ID()] = o
		}
	}
	distinct, shadowed := object.Distinct(render.Objects, s.Hooks.Event)
	s.standIns = nil
	for _, hook := range shadowed {
		if object.RunsAt(hook, s.Hooks.Event) {
			s.standIns = append(s.standIns, hook.ID())
		}
	}
	kinds := kindsOf(caches)
	for i, rendered := range distinct {
		if rendered.Hook != nil {
			continue
		}
		// Each kind is looked up once, so that an object is listed under the scope that it is sent with.
		kind := kinds(rendered.Ref)
		if kind.clusterScoped() {
			rendered.Namespace = ""
		}
		o := byID[rendered.ID()]
		if o == nil {
			o = &Object{}
			byID[rendered.ID()] = o
		} else if o.isHook() {
			o.changeRole(inventory.NoSource)
		}
		s.setRendered(o, rendered, kind, caches)
		o.Entry.Step, o.renderedAt = marks.Step(rendered), i
	}
	s.addHooks(distinct, byID, caches)
	s.setObjects(byID)
	s.withholdNew()
	s.retainUnrendered()
	s.withholdPrunes()
	s.noteNamespaces(caches)
	s.followIgnored()
	s.followJobs()
	s.followSecrets()
	s.followDepartures()
}

// JudgeHealth observes the health of what has been written, for the next plan.
func (s *Snapshot) JudgeHealth(judge Judge) {
	if !s.mayAwaitHealth() {
		return
	}
	for _, o := range s.Objects {
		stays := o.Rendered != nil || o.retained
		if stays && o.Live != nil && !o.isHook() {
			o.health = judge(o.Ref, o.Live)
		}
	}
}

// mayAwaitHealth spares most passes the judging, which may start a watch of a CRD.
func (s *Snapshot) mayAwaitHealth() bool {
	if s.Goal != MatchRender {
		return false
	}
	return s.Pruning.AwaitsHealth || s.Hooks.Event != "" || s.any(func(o *Object) bool { return o.Entry.Step != "" })
}

func (s *Snapshot) setRendered(o *Object, rendered object.Rendered, served kind, caches Caches) {
	if o.Ref != rendered.Ref {
		s.lookUp(o, rendered.Ref, caches)
	}
	// An existing object is read in its old version until the new one has been applied.
	if !o.Entry.WasApplied() {
		o.Entry.Ref = rendered.Ref
	}
	o.Rendered, o.Resource, o.KindErr = &rendered, served.resource, served.err
}

func (s *Snapshot) setObjects(byID map[object.ID]*Object) {
	s.Objects = slices.Collect(maps.Values(byID))
	s.sort()
}

func (s *Snapshot) sort() {
	slices.SortFunc(s.Objects, func(a, b *Object) int { return a.Ref.ID().Compare(b.Ref.ID()) })
	s.place()
}

func (s *Snapshot) lookUp(o *Object, ref object.Ref, caches Caches) {
	o.Ref, o.Reading = ref, nil
	o.Old = s.oldVersions[ref.ID()]
	o.Live, o.CacheErr = caches.Rendered(ref)
	s.noteRun(o)
	if o.Entry.State() != inventory.Current {
		s.notePaths(o)
	}
	o.drifted = s.hasDrifted(o)
}

// notePaths remembers the fields of an apply that may have landed without its
// entry saying so. The next apply takes them out of managedFields, and may be cut short too.
func (s *Snapshot) notePaths(o *Object) {
	if s.owns(o) && !o.isHook() {
		o.Entry.Paths = inventory.PathsDigest(o.Live, fieldtree.ParsePathSet(o.Entry.Paths))
	}
}

// hasDrifted gives an object that cannot be seen the benefit of the doubt.
func (s *Snapshot) hasDrifted(o *Object) bool {
	if o.isHook() {
		return false
	}
	if o.CacheErr != nil && o.Reading == nil {
		return errors.Is(o.CacheErr, object.ErrUnknownKind)
	}
	if s.retired(o) {
		return false
	}
	if !s.isApplied(o) || o.Live.Terminating {
		return true
	}
	if inventory.FieldsDigest(o.Live, s.WasIgnored) != o.Entry.Fields {
		return true
	}
	return o.Entry.Values != "" && inventory.ValuesDigest(o.Live, s.WasIgnored) != o.Entry.Values
}

// IsInstance reports whether an object is an instance, of any kind.
func (s *Snapshot) IsInstance(id object.ID) bool { return s.Owner.Kinds.IsInstance(id) }

// OwnsWholeSpec reports whether an apply also removes what others have added to an object's spec.
func (s *Snapshot) OwnsWholeSpec(o *Object) bool {
	return s.IsInstance(o.Ref.ID()) && !o.isHook() && !s.Render.Once
}

// isApplied reports whether the live object is the one that was applied, and still has our label.
func (s *Snapshot) isApplied(o *Object) bool {
	return o.Entry.Describes(o.Live) && o.Live.InstanceUID == s.Owner.UID
}

// retainUnrendered keeps what is below a pause, and an object that is rendered only while a
// lookup does not find it. No render says how that one should be, so it counts as right the way it is.
func (s *Snapshot) retainUnrendered() {
	for _, o := range s.Objects {
		o.retained = s.Render.Paused && o.Rendered == nil
	}
	lookupsMayDiffer := s.Render.LooksUp && s.Render.SameInputs && !s.Render.Paused
	if !lookupsMayDiffer || s.any(func(o *Object) bool { return !o.listed && !o.isHook() }) {
		return
	}
	for _, o := range s.Objects {
		if newlyMissing := o.Rendered == nil && !o.isHook() && !o.Entry.Leaving; newlyMissing && s.owns(o) {
			s.retainAsItIs(o)
		}
	}
}

func (s *Snapshot) retainAsItIs(o *Object) {
	entry := &o.Entry
	o.retained, o.drifted = true, false
	entry.UID, entry.Content = inventory.UIDDigest(o.Live.UID), cmp.Or(entry.Content, inventory.ContentDigest(o.Live.UID, nil))
	entry.Fields, entry.Values = inventory.FieldsDigest(o.Live, s.WasIgnored), inventory.ValuesDigest(o.Live, s.WasIgnored)
}

func (s *Snapshot) noteNamespaces(caches Caches) {
	for _, o := range s.Objects {
		if o.Ref.Namespace != "" && caches.Terminating(o.Ref.Namespace) {
			o.namespaceGoing = true
		}
	}
}

// followIgnored carries the digests over to the Template's ignoreFields. To
// ignore more needs no apply, and to ignore less needs a repair of every object.
func (s *Snapshot) followIgnored() {
	ignoresMore := ignore.Covers(s.Ignored, s.WasIgnored)
	if len(s.Ignored)+len(s.WasIgnored) == 0 {
		return
	}
	for _, o := range s.Objects {
		switch {
		case s.retired(o), o.isHook():
		case !ignoresMore && o.Rendered != nil:
			o.drifted = true
		case !o.drifted && o.Live != nil:
			o.Entry.Fields, o.Entry.Values = inventory.FieldsDigest(o.Live, s.Ignored), inventory.ValuesDigest(o.Live, s.Ignored)
		}
	}
	s.WasIgnored = s.Ignored
}

type kind struct {
	resource object.Resource
	err      error
}

func (k kind) clusterScoped() bool { return k.err == nil && !k.resource.Namespaced }

func kindsOf(caches Caches) func(object.Ref) kind {
	known := map[[2]string]kind{}
	return func(ref object.Ref) kind {
		key := [2]string{ref.APIVersion, ref.Kind}
		found, asked := known[key]
		if !asked {
			found.resource, found.err = caches.Resource(ref.GVK())
			known[key] = found
		}
		return found
	}
}
