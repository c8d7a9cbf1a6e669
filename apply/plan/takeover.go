package plan

import (
	"errors"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
)

// An instance that takes over from one of another kind gets that one's inventory as it is. Only the marks have to
// move, and they do before the inventory is stored, so that no other plan meets an object in between.

// TakeOver makes it the only goal to give the listed objects our marks in place of those of the givers.
// Both sides of a hand-over are givers, since an instance that has gone may have moved some of the marks.
func (s *Snapshot) TakeOver(givers ...object.Key) { s.givers = givers }

// ShowsGiversMarks reports whether some object is not known to have our marks yet.
func (s *Snapshot) ShowsGiversMarks() bool { return s.any(s.hasGiversMarks) }

func (s *Snapshot) takesOver() bool { return len(s.givers) > 0 }

func (s *Snapshot) hasGiversMarks(o *Object) bool {
	return o.Live != nil && slices.ContainsFunc(s.givers, func(giver object.Key) bool {
		return marks.Owner{Key: giver, UID: s.Owner.UID}.MarkedByPredecessor(o.Live.InstanceUID, o.Live.Marks())
	})
}

func (s *Snapshot) decideTakeOver(o *Object) Action {
	unwatched := o.unseen() && o.Entry.State() != inventory.Planned
	switch marked := s.hasGiversMarks(o); {
	case o.Reading == nil && (marked || unwatched):
		return Action{Verb: Read, Reason: HandedOver}
	case !marked, o.markFailure != nil:
		return Action{Verb: Keep}
	case o.Reading.OtherOwner != "":
		return fail(o, api.ReasonOwnershipConflict, errors.New("it belongs to instance "+o.Reading.OtherOwner), StopsNothing)
	}
	return Action{Verb: Mark, Reason: HandedOver, Adopted: o.Entry.Adopted}
}

// isOfNamesake reports whether an object's marks name an instance that differs from ours only in its kind.
func (s *Snapshot) isOfNamesake(found object.Marks) bool {
	other := object.ParseKey(found.InstanceRef)
	return other.Kind != s.Owner.Kind && other.Namespace == s.Owner.Namespace && other.Name == s.Owner.Name
}

// handsOver reports whether an object is a child instance whose deletion leaves all that it has to another kind.
// One that no cache shows may have done so, and is judged again once it has been read.
func (s *Snapshot) handsOver(o *Object) bool {
	return s.IsInstance(o.Ref.ID()) && (o.Live == nil || o.Live.Marks().Converts)
}
