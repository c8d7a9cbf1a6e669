package plan

import (
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// An object whose change is held back must still be repaired, and to its old
// version. That render is gone, so the fields that we own in the intact object stand in for it.

func isHeldChange(a Action) bool {
	o := a.Object
	return a.Reason == Changed && (a.Hold == ForStep || a.Hold == ForFailure) && o.Entry.Ref == o.Ref && !o.Ref.IsJob()
}

func (p Plan) repairHeld() {
	s := p.snapshot
	for i, a := range p.Actions {
		o := a.Object
		switch {
		case !isHeldChange(a):
		case o.OldVersion == nil && s.isIntact(o) && o.Reading == nil && !o.contentIsCached():
			p.Actions[i].Verb, p.Actions[i].Reason, p.Actions[i].Hold = Read, Drifted, ""
		case o.OldVersion != nil && o.drifted && !o.backingOff:
			if repair := s.decideWrite(o, Drifted); repair.isDue() && repair.Verb != Recreate {
				repair.Object, repair.UID, repair.Reason, repair.ToOldVersion = o, a.UID, Drifted, true
				p.Actions[i] = repair
			}
		}
	}
}

func (s *Snapshot) isIntact(o *Object) bool { return !o.drifted && s.isApplied(o) }

// oldVersion returns what to repair a held object to, or nil if that is not known.
func (s *Snapshot) oldVersion(o *Object) *object.Rendered {
	if o.OldVersion != nil || !s.isIntact(o) {
		return o.OldVersion
	}
	content := o.Live.Content()
	if o.Reading != nil {
		content = o.Reading.Object.Object
	} else if !o.contentIsCached() {
		return nil
	}
	data, err := jsonvalue.Encode(OwnedContent(o.Live, content))
	if err != nil {
		return nil
	}
	return &object.Rendered{Ref: o.Ref, JSON: data}
}
