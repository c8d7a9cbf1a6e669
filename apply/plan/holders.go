package plan

import (
	"slices"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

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

func (s *Snapshot) find(id object.ID) *Object {
	if at, found := slices.BinarySearchFunc(s.Objects, id, func(o *Object, id object.ID) int { return o.Ref.ID().Compare(id) }); found {
		return s.Objects[at]
	}
	return nil
}
