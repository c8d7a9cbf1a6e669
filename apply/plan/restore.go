package plan

import (
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
)

// leftToUs says how an earlier instance of this name left the live object, or "" if none did.
func (s *Snapshot) leftToUs(o *Object) inventory.Origin {
	if o.Live == nil {
		return ""
	}
	found := o.Live.Marks()
	// A restore may write the old status after the objects have been taken back.
	statusCameLate := s.InstanceRestored && o.Entry.Content != "" && !o.Entry.Describes(o.Live) &&
		o.Live.InstanceUID == s.Owner.UID && found.WrittenByUs
	if statusCameLate || s.Owner.MarkedByPredecessor(o.Live.InstanceUID, found) {
		if o.Entry.UID == "" {
			return inventory.Restored
		}
		return inventory.RestoredWithStatus
	}
	release := marks.ParseRelease(found.ReleasedFrom)
	switch {
	case release.From != s.Owner.Ref() || o.Live.InstanceUID != "" || found.InstanceRef != "" && found.InstanceRef != s.Owner.Ref():
		return ""
	case release.Inputs != "" && release.Inputs == s.Render.Inputs:
		return inventory.ReleasedUnchanged
	}
	return inventory.Released
}

// mayTakeBack reports whether the live object is one to take back, and the entry does not say so yet.
func (s *Snapshot) mayTakeBack(o *Object) bool {
	origin := s.leftToUs(o)
	switch {
	case origin == "" || o.Live.Terminating || o.Entry.Describes(o.Live) && o.Entry.Origin != "":
		return false
	case origin == inventory.Restored || origin == inventory.RestoredWithStatus:
		return true
	}
	// An object that we have just released is still listed, and must stay released.
	return o.Rendered != nil
}

// takeBack points an entry at the object that an earlier instance left. The
// entry is stored before the marks change, so that a crash cannot hide where
// the object came from, and with that where its drawn values came from.
func (s *Snapshot) takeBack(o *Object) {
	if o.Reading.OtherOwner != "" || !s.mayTakeBack(o) {
		return
	}
	found := o.Live.Marks()
	o.Entry.Adopted = o.Entry.Adopted || found.Adopted || marks.ParseRelease(found.ReleasedFrom).Adopted
	before := o.Entry.Digest
	o.Entry.Digest = inventory.Digest{
		UID: inventory.UIDDigest(o.Live.UID), Origin: s.leftToUs(o), Shared: before.Shared, Paths: before.Paths, Step: before.Step,
	}
	if digest := &o.Entry.Digest; before.Source == inventory.Hook {
		digest.Source, digest.Run.Version, digest.Run.Result = before.Source, before.Run.Version, before.Run.Result
	}
	o.tookBack, o.done, o.backingOff = true, nil, false
	s.recorded = false
}

func isRestored(o *Object) bool { return o.Entry.Origin == inventory.Restored }

// frozenAtBackup reports whether a restore brought back the objects of an
// instance that is applied only once. Their being there shows that it was.
func (s *Snapshot) frozenAtBackup() bool {
	return s.Goal == MatchRender && s.Render.Once && s.any(isRestored)
}

// needsSearch reports whether a restore without status may have brought back
// objects that today's render does not name.
func (s *Snapshot) needsSearch() bool {
	return s.Goal == MatchRender && s.Render.First && !s.Render.Paused && !s.searched && (s.Now.Before(s.RestoreUntil) || s.any(isRestored))
}

// Marked is an object with the marks of an earlier instance of this name.
type Marked struct {
	Ref   object.Ref
	Marks object.Marks
}

// Searched takes in the objects that a search by marks found. Only managedFields
// tell such an object from someone's copy of one. Where the restore dropped them
// it is taken back as adopted, and so never deleted.
func (s *Snapshot) Searched(found []Marked) {
	s.searched = true
	known := make(map[object.ID]bool, len(s.Objects))
	for _, o := range s.Objects {
		known[o.Ref.ID()] = true
	}
	managersKept := false
	for _, marked := range found {
		managersKept = managersKept || marked.Marks.WrittenByUs
	}
	for _, marked := range found {
		if known[marked.Ref.ID()] || marked.Marks.InstanceRef != s.Owner.Ref() || managersKept && !marked.Marks.WrittenByUs {
			continue
		}
		o := &Object{Entry: inventory.Entry{Ref: marked.Ref, Adopted: !marked.Marks.WrittenByUs}, unconfirmed: true}
		if marked.Marks.HelmHook && marked.Marks.JobVersion != "" {
			o.becomeHook()
		}
		s.lookUp(o, marked.Ref)
		s.Objects = append(s.Objects, o)
	}
	s.sort()
}
