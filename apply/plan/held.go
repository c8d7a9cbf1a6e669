package plan

import (
	"encoding/json"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// An object whose change is held back must still be repaired, and to its old
// version. That render is gone, so the fields that we own in the intact object stand in for it.

// OldVersion is what an object was before its change. It is stored, since the cluster may not show it again.
type OldVersion struct {
	object.Ref
	JSON json.RawMessage `json:",omitempty"`
	// Replaced is set for an object that a Recreate deletes. JSON is then all of it, if the new one takes anything from it.
	Replaced bool `json:",omitempty"`
	// LeftPods is set for a replaced StatefulSet whose Pods go on running.
	LeftPods bool `json:",omitempty"`
}

func isHeldChange(a Action) bool {
	o := a.Object
	repairable := o.Entry.Ref == o.Ref && !o.Ref.IsJob()
	return a.Reason == Changed && a.awaitsOthers() && repairable
}

// overtakesOldVersion picks a change that was held when the old versions were stored. They must be
// stored again without it, or after a crash the new version would look like drift and be undone.
func overtakesOldVersion(a Action) bool { return a.Reason == Changed && a.Object.recordedAsHeld }

func (p Plan) repairHeld() {
	s := p.snapshot
	for i, a := range p.Actions {
		o := a.Object
		switch {
		case !isHeldChange(a):
		case !o.hasOld(false) && s.IsIntact(o) && !o.contentIsKnown():
			p.Actions[i].Verb, p.Actions[i].Reason, p.Actions[i].Hold = Read, Drifted, ""
		case o.hasOld(false) && o.drifted && !o.backingOff:
			if repair := s.decideWrite(o, Drifted); repair.isDue() && repair.Verb != Recreate {
				repair.Object, repair.UID, repair.Reason, repair.ToOldVersion = o, a.UID, Drifted, true
				p.Actions[i] = repair
			}
		}
	}
}

// IsIntact reports whether an object is there, and as the last apply left it.
func (s *Snapshot) IsIntact(o *Object) bool { return !o.drifted && s.isApplied(o) }

func (o *Object) hasOld(replaced bool) bool { return o.Old != nil && o.Old.Replaced == replaced }

// oldVersion returns what must be remembered of an object, or nil.
func (s *Snapshot) oldVersion(a Action) *OldVersion {
	o := a.Object
	repairFailed := a.Verb == Fail && o.triedOldVersion
	stillHeld := isHeldChange(a) || a.ToOldVersion || repairFailed
	switch {
	case a.leaves():
		return nil
	case a.recreatesNow() && o.Reading != nil:
		return s.replaced(a)
	case o.hasOld(true) && (o.Live == nil || o.Live.Terminating), o.hasOld(false) && stillHeld:
		return o.Old
	case !isHeldChange(a) || !s.IsIntact(o) || !o.contentIsKnown():
		return nil
	}
	return &OldVersion{Ref: o.Ref, JSON: []byte(jsonvalue.Text(OwnedContent(o.Live, o.content())))}
}

func (s *Snapshot) replaced(recreation Action) *OldVersion {
	o, isSet := recreation.Object, recreation.Object.Ref.ID().IsStatefulSet()
	old := &OldVersion{Ref: o.Ref, Replaced: true, LeftPods: isSet && !recreation.Foreground}
	if isSet || len(s.Ignored) > 0 {
		old.JSON = []byte(jsonvalue.Text(o.Reading.Object.Object))
	}
	return old
}

func (o *Object) content() map[string]any {
	if o.Reading != nil {
		return o.Reading.Object.Object
	}
	return o.Live.Content()
}

// contentIsKnown takes a reading for a Secret, and for a large object that nothing else reads.
func (o *Object) contentIsKnown() bool {
	cached := !o.Ref.ID().Is("", "Secret") && o.Live.ContentSize() > 0
	return cached || o.Reading != nil
}
