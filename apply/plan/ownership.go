package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// owns reports whether the live object is ours. Marks can be copied, so they
// count only on the object that we applied, or on one that we have written.
func (s *Snapshot) owns(o *Object) bool {
	if o.Live == nil {
		return false
	}
	if !o.Entry.Describes(o.Live) {
		return s.wrote(o.Live)
	}
	marked := o.Live.InstanceUID == s.Owner.UID || o.Live.Marks().InstanceRef == s.Owner.Ref()
	beingTakenBack := o.hasOrigin() && s.leftToUs(o) != inventory.NoOrigin
	return marked || beingTakenBack
}

// wrote reports whether an object has this instance's label from us.
func (s *Snapshot) wrote(live *object.Live) bool {
	return live.InstanceUID == s.Owner.UID && live.Marks().WrittenByUs
}

// claim decides whether the instance may write to an existing object, and
// whether it then counts as adopted. An object that is not ours must have been read.
func (s *Snapshot) claim(o *Object) (adopted bool, conflict error) {
	marks := o.Live.Marks()
	switch {
	case s.owns(o):
		return marks.Adopted || o.Entry.Adopted, nil
	case o.Reading.OtherOwner != "":
		return false, errors.New("it belongs to instance " + o.Reading.OtherOwner)
	case o.Entry.Describes(o.Live):
		// Someone stripped the marks from our own object.
		return o.Entry.Adopted, nil
	case marks.InstanceRef == s.Owner.Ref(), s.leftToUs(o) != inventory.NoOrigin:
		return marks.Adopted, nil
	case marks.InstanceRef != "" && o.Live.InstanceUID == "":
		return false, errors.New("it is stamped for instance " + marks.InstanceRef)
	case s.isOfNamesake(marks):
		return false, fmt.Errorf("it is marked for instance %s: an instance takes over from another kind only with the annotation %s, from its creation on",
			marks.InstanceRef, api.AnnotationConvertFrom)
	case s.Tenant:
		return false, fmt.Errorf("it already exists, and a tenant adopts only what is stamped for it: "+
			"annotate it with %s=%s, or add %s to --trusted-namespaces", api.AnnotationInstanceRef, s.Owner.Ref(), s.Owner.Namespace)
	}
	return true, nil
}

// Standing says how far a live object's word counts, as to the random values that it holds. More is better.
type Standing int

// The standings.
const (
	// Foreign objects are not the instance's to write.
	Foreign Standing = iota
	// Edited objects are ours, and were changed from outside.
	Edited
	// Adoptable objects are about to become ours.
	Adoptable
	// Ours are as we applied them.
	Ours
	// LeftToUs objects come from an earlier instance of this name, and are in use as they are.
	LeftToUs
)

// IsApplied reports whether the instance has applied an object, and nothing has taken its place since.
func (s *Snapshot) IsApplied(id object.ID) bool {
	o := s.find(id)
	if o == nil || !o.Entry.WasApplied() || o.hasOrigin() {
		return false
	}
	return o.Live == nil || o.Entry.Describes(o.Live)
}

// StandingOf judges an object that has just been read.
func (s *Snapshot) StandingOf(ref object.Ref, reading *Reading) Standing {
	o := &Object{Ref: ref, Reading: reading, Live: object.NewRenderedLive(reading.Object.DeepCopy())}
	if listed := s.find(ref.ID()); listed != nil {
		o.Entry = listed.Entry
	}
	switch _, conflict := s.claim(o); {
	case conflict != nil:
		return Foreign
	case s.leftToUs(o) != inventory.NoOrigin || o.hasOrigin():
		return LeftToUs
	case !s.owns(o):
		return Adoptable
	case o.Entry.State() == inventory.Current && s.hasDrifted(o):
		return Edited
	}
	return Ours
}

// holderAppeared reports whether an object has turned up that may hold other random values than the render does.
func (s *Snapshot) holderAppeared() bool {
	return slices.ContainsFunc(s.Render.Absent, func(id object.ID) bool {
		o := s.find(id)
		if o == nil || o.done != nil {
			return false
		}
		found := o.Reading != nil && o.Live != nil && !o.Live.Terminating
		return found && s.StandingOf(o.Ref, o.Reading) != Foreign
	})
}
