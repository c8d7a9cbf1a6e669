package plan

import (
	"slices"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
)

// The take-back phase finds out what is there, has the inventory stored, and puts the marks right.
// So every later phase acts on objects that are known and listed.

func (p *Plan) startTakeBack() bool {
	staying := func(verb Verb) filter {
		return func(a Action) bool { return a.Verb == verb && !a.leaves() }
	}
	if p.snapshot.outputsInDoubt {
		return p.ask(NeedsOutputs)
	}
	return p.startFirst(staying(Read), staying(Inspect)) || p.ask(p.needBeforeWrites()) || p.startFirst(staying(Mark))
}

// ask has every action wait for a need, and reports whether there is one.
func (p *Plan) ask(need Need) bool {
	if p.Needs = need; need != NeedsNothing {
		p.hold(ForOrder, anyAction)
	}
	return need != NeedsNothing
}

func (p Plan) needBeforeWrites() Need {
	s := p.snapshot
	switch {
	case s.holderAppeared():
		return NeedsRender
	case s.needsSearch():
		return NeedsSearch
	case s.Render.MayBeInstalled && s.Predecessor() != NoPredecessor:
		return NeedsUpgrade
	case s.restoreUnderWay() && p.has(withVerb(Create)) && p.hasDue(anyAction):
		return NeedsRestore
	case p.has(gainsClearance), s.leavesClaims() && s.watchesClaims(), !s.recorded && p.has(mustBeRecorded), p.hasDue(overtakesOldVersion):
		return NeedsRecord
	}
	return NeedsNothing
}

func gainsClearance(a Action) bool { return a.clearance != a.Object.Entry.Clearance }

// mustBeRecorded picks the writes after which a crash would leave something that only the inventory can tell.
func mustBeRecorded(a Action) bool {
	takesBack := a.Verb == Mark && a.Reason == TakenBack
	leavesTrace := a.applies() || takesBack || a.Reason == HookEnded || a.Reason == TTLDue
	return leavesTrace && a.intended()
}

// leftToUs says how an earlier instance of this name left the live object, if one did.
func (s *Snapshot) leftToUs(o *Object) inventory.Origin {
	if o.Live == nil || s.takesOver() {
		return inventory.NoOrigin
	}
	found := o.Live.Marks()
	// A restore may write the old status after the objects have been taken back.
	hasRestoredEntry := s.InstanceRestored && o.Entry.State() == inventory.Current
	statusCameLate := hasRestoredEntry && !o.Entry.Describes(o.Live) && s.wrote(o.Live)
	if statusCameLate || s.Owner.MarkedByPredecessor(o.Live.InstanceUID, found) {
		if o.Entry.WasApplied() {
			return inventory.RestoredWithStatus
		}
		return inventory.Restored
	}
	release := marks.ParseRelease(found.ReleasedFrom)
	stampedForAnother := found.InstanceRef != "" && found.InstanceRef != s.Owner.Ref()
	switch {
	case release.From != s.Owner.Ref(), o.Live.InstanceUID != "", stampedForAnother:
		return inventory.NoOrigin
	case release.Inputs != "" && release.Inputs == s.Render.Inputs:
		return inventory.ReleasedUnchanged
	}
	return inventory.Released
}

// mayTakeBack reports whether the live object is one to take back, and the entry does not say so yet.
func (s *Snapshot) mayTakeBack(o *Object) bool {
	origin := s.leftToUs(o)
	if origin == inventory.NoOrigin || o.Live.Terminating {
		return false
	}
	if o.hasOrigin() && o.Entry.Describes(o.Live) {
		return false
	}
	// An object that we have just released is still listed, and must stay released.
	return origin.IsRestore() || o.Rendered != nil
}

// takeBack points an entry at the object that an earlier instance left. The
// entry is stored before the marks change, so that a crash cannot hide where
// the object came from, and with that where its random values came from.
func (s *Snapshot) takeBack(o *Object) {
	if o.Reading.OtherOwner != "" || !s.mayTakeBack(o) {
		return
	}
	found, before, entry := o.Live.Marks(), o.Entry, o.Entry.Blank()
	entry.UID, entry.Origin = inventory.UIDDigest(o.Live.UID), s.leftToUs(o)
	entry.Adopted = before.Adopted || found.Adopted || marks.ParseRelease(found.ReleasedFrom).Adopted
	entry.Shared, entry.Paths, entry.Step, entry.Source = before.Shared, before.Paths, before.Step, before.Source
	entry.Secrecy, entry.Version = before.Secrecy, before.Version
	if before.IsHook() {
		entry.Run = before.Run
	}
	o.Entry, o.done = entry, nil
	o.tookBack, o.unconfirmed, o.backingOff = true, false, false
	s.recorded = false
}

func (o *Object) hasOrigin() bool { return o.Entry.Origin != inventory.NoOrigin }

func isRestored(o *Object) bool { return o.Entry.Origin == inventory.Restored }

// frozenAtBackup reports whether a restore brought back the objects of an
// instance that is applied only once. Their being there shows that it was, until the status says so again.
func (s *Snapshot) frozenAtBackup() bool { return s.Render.Once && s.Render.First && s.any(isRestored) }

func (s *Snapshot) restoreUnderWay() bool {
	return s.Goal == MatchRender && s.Now.Before(s.RestoreUntil)
}

// needsSearch reports whether a restore without status may have brought back
// objects that today's render does not name.
func (s *Snapshot) needsSearch() bool {
	mayLackNames := s.Render.First && !s.Render.Paused && !s.searched
	return mayLackNames && (s.restoreUnderWay() || s.any(isRestored))
}

// Searched takes in the objects that a search by marks found. Only managedFields
// tell such an object from someone's copy of one. Where the restore dropped them
// it is taken back as adopted, and so never deleted.
func (s *Snapshot) Searched(found []Found, caches Caches) {
	s.searched = true
	managersKept := slices.ContainsFunc(found, func(marked Found) bool { return marked.Marks.WrittenByUs })
	var added []*Object
	for _, marked := range found {
		isCopy := managersKept && !marked.Marks.WrittenByUs
		if isCopy || marked.Marks.InstanceRef != s.Owner.Ref() || s.find(marked.Ref.ID()) != nil {
			continue
		}
		o := &Object{Entry: inventory.Entry{Ref: marked.Ref, Adopted: !marked.Marks.WrittenByUs}, unconfirmed: true}
		if marked.Marks.HelmHook && marked.Marks.JobVersion != "" {
			o.Entry.Source = inventory.Hook
		} else if object.IsCRD(marked.Ref.ID()) {
			o.Entry.Source = inventory.MaybeChartCRDs
		}
		s.lookUp(o, marked.Ref, caches)
		added = append(added, o)
	}
	s.Objects = append(s.Objects, added...)
	s.sort()
}
