package plan

import (
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// An object whose change is held back must still be repaired, and to its old
// version. That render is gone, so the fields that we own in the intact object stand in for it.

func isHeldChange(a Action) bool {
	o := a.Object
	repairable := o.Entry.Ref == o.Ref && !o.Ref.IsJob()
	return a.Reason == Changed && a.awaitsOthers() && repairable
}

func (p applyPhase) repairHeld() {
	s := p.snapshot
	for i, a := range p.Actions {
		o := a.Object
		switch {
		case !isHeldChange(a):
		case o.OldVersion == nil && s.IsIntact(o) && !o.contentIsKnown():
			p.Actions[i].Verb, p.Actions[i].Reason, p.Actions[i].Hold = Read, Drifted, ""
		case o.OldVersion != nil && o.drifted && !o.backingOff:
			if repair := s.decideWrite(o, Drifted); repair.isDue() && repair.Verb != Recreate {
				repair.Object, repair.UID, repair.Reason, repair.ToOldVersion = o, a.UID, Drifted, true
				p.Actions[i] = repair
			}
		}
	}
}

// IsIntact reports whether an object is there, and as the last apply left it.
func (s *Snapshot) IsIntact(o *Object) bool { return !o.drifted && s.isApplied(o) }

// oldVersion returns what to repair a held object to, or nil if that is not known.
func (s *Snapshot) oldVersion(o *Object) *object.Rendered {
	if o.OldVersion != nil || !s.IsIntact(o) {
		return o.OldVersion
	}
	if !o.contentIsKnown() {
		return nil
	}
	content := o.Live.Content()
	if o.Reading != nil {
		content = o.Reading.Object.Object
	}
	data, err := jsonvalue.Encode(OwnedContent(o.Live, content))
	if err != nil {
		return nil
	}
	return &object.Rendered{Ref: o.Ref, JSON: data}
}

// contentIsKnown takes a reading for a Secret, and for a large object that nothing else reads.
func (o *Object) contentIsKnown() bool {
	cached := !o.Ref.ID().Is("", "Secret") && o.Live.ContentSize() > 0
	return cached || o.Reading != nil
}
