package plan

import (
	"errors"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/drawn"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/object"
)

var errDrawUnknown = errors.New("it needs a random value that only an object which cannot be read may still hold")

// drawInDoubt reports whether live objects may hold other drawn values than the render does.
func (s *Snapshot) drawInDoubt() bool {
	if s.Goal != MatchRender || !s.Render.Volatile || s.drawChecked {
		return false
	}
	return s.any(func(o *Object) bool {
		return o.Entry.Digest.Origin != "" || !s.Render.Remembered && s.cameFromInputs(o)
	})
}

// DrawIsApplied reports whether the render's drawn values are the ones that every
// object holds, or is listed to get.
func (s *Snapshot) DrawIsApplied() bool {
	return s.Goal == MatchRender && s.Render.Volatile && !s.Render.Suspended && !s.drawInDoubt() && !s.drawIncomplete && !s.lacksObjects
}

// mustReadForDraw reports whether the caches cannot tell which drawn values an object holds.
func (s *Snapshot) mustReadForDraw(o *Object) bool {
	if o.Reading != nil || o.failure != nil || o.KindErr != nil || o.namespaceGoing || s.retired(o) || o.Rendered == nil && !s.holdsDraw(o) {
		return false
	}
	return o.Live == nil && !o.isHook() || o.drifted || !o.contentIsCached()
}

// holdsDraw reports whether an object was applied from the draw that must last.
func (s *Snapshot) holdsDraw(o *Object) bool {
	return o.Entry.Digest.Origin != "" || s.cameFromInputs(o)
}

// cameFromInputs reports whether an object was applied from today's inputs, whatever the outputs were then.
func (s *Snapshot) cameFromInputs(o *Object) bool {
	return s.Render.SameInputs && (o.Entry.Digest.Content != "" || o.Entry.Digest.HoldsDraw)
}

// Holders says what each object can tell about the draw that was applied.
func (s *Snapshot) Holders() (holders []drawn.Holder) {
	for _, o := range s.Objects {
		if o.isHook() {
			continue
		}
		holder := drawn.Holder{Ref: o.Ref, Ignored: s.Ignored, Applied: s.holdsDraw(o), TakenBack: o.Entry.Digest.Origin != ""}
		if o.Live != nil && o.Reading != nil {
			_, conflict := s.claim(o)
			holder.Unused = conflict != nil
		}
		holder.Unused = holder.Unused || o.namespaceGoing || s.retired(o) && (o.Rendered == nil || s.holdsDraw(o) || !s.outdated(o))
		holder.Unreadable = o.failure != nil || o.KindErr != nil
		if holder.Applied && !holder.Unused && !holder.Unreadable && o.Live != nil {
			s.describe(&holder, o)
		}
		holders = append(holders, holder)
	}
	return append(holders, s.hookHolders()...)
}

// hookHolders lets a hook tell its values, but miss none unless it is about to run.
func (s *Snapshot) hookHolders() (holders []drawn.Holder) {
	listed := map[object.ID]bool{}
	for _, o := range s.Objects {
		if !o.isHook() {
			continue
		}
		holder := drawn.Holder{Ref: o.Ref, Applied: o.Live != nil && s.holdsDraw(o), Unused: o.Rendered == nil || s.ranNow(o)}
		if holder.Applied {
			holder.TakenBack = o.Entry.Digest.Origin != ""
			s.describe(&holder, o)
		}
		holders, listed[o.Ref.ID()] = append(holders, holder), true
	}
	for _, rendered := range s.Render.Objects {
		if rendered.Hook != nil && !listed[rendered.ID()] {
			holders = append(holders, drawn.Holder{Ref: rendered.Ref, Unused: true})
		}
	}
	return holders
}

func (s *Snapshot) describe(holder *drawn.Holder, o *Object) {
	if o.Reading == nil {
		holder.Content, holder.Ours = o.Live.Content(), fieldtree.Parse(o.Live.OwnedFields)
	} else {
		holder.Content = o.Reading.Object.Object
		holder.Ours, holder.Theirs = fieldtree.Split(o.Reading.Object.GetManagedFields())
	}
	// Nothing can be checked on an object that someone replaced with a copy of it.
	holder.Trusted = holder.TakenBack || !o.Entry.Describes(o.Live) && o.Live.InstanceUID == s.Owner.UID
	holder.Rerendered, holder.Outputs = s.Render.ValuesChanged || o.Entry.Digest.HoldsDraw, s.Render.Outputs
	uid, content := o.Live.UID, o.Entry.Digest.Content
	holder.WasRenderedAs = func(renderedJSON []byte) bool { return inventory.ContentDigest(uid, renderedJSON) == content }
}

// SetDraw replaces the render with one whose drawn values were recovered from the live objects.
func (s *Snapshot) SetDraw(recovery drawn.Recovery) {
	for _, o := range s.Objects {
		if recovery.Outdated[o.Ref.ID()] {
			// Should the pass be cut short, the object must not pass for a holder of the right values.
			o.Entry.Digest.Content, o.Entry.Digest.HoldsDraw, o.Entry.Digest.Origin, o.done = "", false, "", nil
		}
	}
	render := s.Render
	render.Objects = recovery.Objects
	s.SetRender(render)
	for _, o := range s.Objects {
		if o.Rendered == nil || o.isHook() {
			continue
		}
		if recovery.Undecided[o.Ref.ID()] {
			o.failure = &Failure{Ref: o.Ref, Reason: api.ReasonApplyFailed, Err: errDrawUnknown, Stops: StopsPruning}
		}
		if o.done != nil && !s.Render.isRepeat() && s.outdated(o) {
			// It was applied before the object that holds the lasting draw came to light.
			o.done = nil
		}
		if o.unconfirmed && o.Live != nil {
			// The render names it after all, so it is no copy.
			o.Entry.Adopted = o.Live.Marks().Adopted
		}
	}
	s.drawChecked, s.drawIncomplete = true, !recovery.Complete
}
