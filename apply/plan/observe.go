package plan

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/object"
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

// Observe compares an inventory with the caches.
func Observe(settings Settings, stored []api.RenderedResource, caches Caches) *Snapshot {
	s := &Snapshot{Settings: settings, caches: caches, recorded: true}
	kinds := kindsOf(caches)
	byID := make(map[object.ID]*Object, len(stored))
	for _, resource := range stored {
		o := &Object{Entry: inventory.Parse(resource), listed: true}
		s.lookUp(o, o.Entry.Ref)
		// An entry that was recorded before its CRD existed had to guess the scope.
		if o.Live == nil && o.Ref.Namespace != "" && kinds(o.Ref).clusterScoped() {
			o.Entry.Ref.Namespace = ""
			s.lookUp(o, o.Entry.Ref)
		}
		if twin := byID[o.Ref.ID()]; twin == nil || twin.Entry.UID == "" {
			byID[o.Ref.ID()] = o
		}
	}
	s.setObjects(byID)
	s.completeDigests()
	if settings.Goal == DeleteAll || settings.Goal == ReleaseAll {
		s.noteNamespaces()
	}
	return s
}

// SetRender makes it the goal to match a render. It may be called again with another.
func (s *Snapshot) SetRender(render Render) {
	s.Goal, s.Render, s.Hooks, s.recorded = MatchRender, render, render.Hooks, false
	byID := make(map[object.ID]*Object, len(s.Objects))
	for _, o := range s.Objects {
		if o.Rendered, o.Accepted = nil, false; o.listed || o.Entry.UID != "" {
			byID[o.Ref.ID()] = o
		}
	}
	kinds := kindsOf(s.caches)
	for _, rendered := range render.Objects {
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
		}
		o.becomeOrdinary()
		s.setRendered(o, rendered, kind)
		o.Entry.Step = marks.Step(rendered)
	}
	s.addHooks(render.Objects, byID)
	s.setObjects(byID)
	s.retainUnrendered()
	s.noteNamespaces()
	s.followIgnored()
	s.followJobs()
}

func (s *Snapshot) setRendered(o *Object, rendered object.Rendered, served kind) {
	if o.Ref != rendered.Ref {
		s.lookUp(o, rendered.Ref)
	}
	// An existing object is read in its old version until the new one has been applied.
	if o.Entry.UID == "" {
		o.Entry.Ref = rendered.Ref
	}
	o.Rendered, o.Resource, o.KindErr = &rendered, served.resource, served.err
}

func (s *Snapshot) setObjects(byID map[object.ID]*Object) {
	s.Objects = make([]*Object, 0, len(byID))
	for _, o := range byID {
		s.Objects = append(s.Objects, o)
	}
	s.sort()
}

func (s *Snapshot) sort() {
	slices.SortFunc(s.Objects, func(a, b *Object) int { return a.Ref.ID().Compare(b.Ref.ID()) })
	s.place()
}

func (s *Snapshot) lookUp(o *Object, ref object.Ref) {
	o.Ref, o.Reading = ref, nil
	o.Replaced, o.OldVersion = s.Replaced[ref.ID()], s.OldVersions[ref.ID()]
	o.Live, o.CacheErr = s.caches.Rendered(ref)
	s.noteResult(o)
	if o.Entry.Content == "" {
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

func (o *Object) pending() bool { return errors.Is(o.CacheErr, object.ErrPending) }

// contentIsCached is false for a Secret, and for a large object that nothing else reads.
func (o *Object) contentIsCached() bool {
	return !o.Ref.ID().Is("", "Secret") && (o.Live == nil || o.Live.ContentSize() > 0)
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
	digest := o.Entry.Digest
	return !s.isApplied(o) || o.Live.Terminating || inventory.FieldsDigest(o.Live, s.WasIgnored) != digest.Fields ||
		digest.Values != "" && inventory.ValuesDigest(o.Live, s.WasIgnored) != digest.Values
}

// completeDigests adds to an older release's entries what they lack. It waits for
// every cache, so that an upgrade takes one status write.
func (s *Snapshot) completeDigests() {
	if s.Pending() {
		return
	}
	for _, o := range s.Objects {
		if digest := &o.Entry.Digest; digest.Values == "" && o.Live != nil && !o.drifted && !o.isHook() {
			digest.Values, digest.Paths = inventory.ValuesDigest(o.Live, s.WasIgnored), inventory.PathsDigest(o.Live, nil)
		}
	}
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
	if !s.Render.LooksUp || !s.Render.SameInputs || s.Render.Paused || s.any(func(o *Object) bool { return !o.listed && !o.isHook() }) {
		return
	}
	for _, o := range s.Objects {
		digest := &o.Entry.Digest
		if o.Rendered != nil || o.isHook() || digest.Leaving || !s.owns(o) {
			continue
		}
		o.retained, o.drifted = true, false
		digest.UID, digest.Content = inventory.UIDDigest(o.Live.UID), cmp.Or(digest.Content, inventory.ContentDigest(o.Live.UID, nil))
		digest.Fields, digest.Values = inventory.FieldsDigest(o.Live, s.WasIgnored), inventory.ValuesDigest(o.Live, s.WasIgnored)
	}
}

func (s *Snapshot) noteNamespaces() {
	for _, o := range s.Objects {
		o.namespaceGoing = o.namespaceGoing || o.Ref.Namespace != "" && s.caches.Terminating(o.Ref.Namespace)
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
