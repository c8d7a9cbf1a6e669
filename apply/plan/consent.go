package plan

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// A deletion that needs approval is made only once its entry has a stored
// clearance. So an approval covers exactly its objects, across any crash.

// HeldPrune is the deletions that wait for approval.
type HeldPrune struct {
	ID      string
	Since   *metav1.Time
	Objects []HeldObject
	// OutOf is set when the prune limit holds some of them.
	OutOf int
}

// HeldObject is one of them.
type HeldObject struct {
	object.Ref
	// Loss is not set when only the prune limit holds it.
	Loss inventory.Loss
	// Denied comes with inventory.UnknownLoss.
	Denied error
	// Recreated is set for an object that would be created again.
	Recreated bool
}

// Why says what holds the object.
func (h HeldObject) Why() string {
	const recreated = "would be deleted and created again"
	switch {
	case h.Loss != inventory.NoLoss && h.Recreated:
		return recreated + ", and " + h.describeLoss()
	case h.Loss != inventory.NoLoss:
		return h.describeLoss()
	case h.Recreated:
		return recreated
	}
	return "counts against the prune limit"
}

func (h HeldObject) describeLoss() string {
	switch h.Loss {
	case inventory.Storage:
		return "holds data"
	case inventory.Claims:
		return "its claims would be deleted with it"
	case inventory.RandomValue:
		return "holds a random value"
	case inventory.ChildData:
		return "has objects that hold data"
	case inventory.Everything:
		return "the render has become empty"
	}
	return fmt.Sprintf("may own claims: %v", h.Denied)
}

// HeldSince gives Pruning.HeldSince.
func HeldSince(status *api.InstanceStatus, now time.Time) *metav1.Time {
	if status.HeldPrune != nil {
		return status.HeldPrune.Since
	}
	return new(metav1.NewTime(now.Truncate(time.Second)))
}

// Held previews the deletions of a render that would wait for approval, or returns nil. What
// the one who previews may not see says nothing about the controller, and holds nothing.
func Held(s *Snapshot) *HeldPrune {
	s = s.Copy()
	for _, o := range s.Objects {
		if o.contents != nil {
			o.contents = &contents{loss: o.contents.loss}
		}
	}
	return Make(s).heldPrune
}

// EndHolds makes that the goal. No render is being applied, so there is none whose health to wait for.
func (s *Snapshot) EndHolds() {
	s.Goal, s.Pruning.AwaitsHealth, s.Pruning.AwaitsRollout = EndHolds, false, false
}

func (a Action) awaitsConsent() bool {
	return a.deletes() && a.fatedToWait(ForConsent) || a.Verb == Recreate && a.atStake != inventory.NoLoss
}

// holdForApproval decides as soon as the deletions are known, however long they
// will wait for health, so that a person hears of a hold at once.
func (p *Plan) holdForApproval() {
	overLimit, outOf := p.passesLimit()
	isHeld := func(a Action) bool {
		return a.awaitsConsent() || a.atStake != inventory.NoLoss || overLimit && p.lacksClearance(a)
	}
	held := p.describeHeld(isHeld)
	approved := held != nil && slices.Contains(strings.Split(p.snapshot.Pruning.Approvals, ","), held.ID)
	for i, a := range p.Actions {
		switch {
		case isHeld(a) && approved:
			p.Actions[i].clearance = inventory.Approved
		case p.lacksClearance(a) && !overLimit:
			p.Actions[i].clearance = inventory.WithinLimit
		}
	}
	if held == nil || approved {
		return
	}
	p.heldPrune = held
	p.hold(ForConsent, Action.awaitsConsent)
	if overLimit {
		held.OutOf = outOf
		p.hold(ForLimit, func(a Action) bool { return p.countsAgainstLimit(a) && a.clearance != inventory.Approved })
	}
}

func (p Plan) describeHeld(isHeld filter) *HeldPrune {
	if !p.has(isHeld) {
		return nil
	}
	held, id := &HeldPrune{Since: p.snapshot.Pruning.HeldSince}, sha256.New()
	if held.Since != nil {
		_, _ = fmt.Fprintln(id, held.Since.Unix())
	}
	for _, a := range p.Actions {
		if !isHeld(a) {
			continue
		}
		one := HeldObject{Ref: a.Object.Ref, Loss: a.loss(), Recreated: !a.leaves()}
		if one.Loss == inventory.UnknownLoss {
			one.Denied = a.Object.contents.unseen
		}
		held.Objects = append(held.Objects, one)
		_, _ = fmt.Fprintln(id, a.UID)
	}
	held.ID = hex.EncodeToString(id.Sum(nil)[:6])
	return held
}

func (a Action) loss() inventory.Loss {
	if !a.leaves() {
		return a.atStake
	}
	return a.fate.loss
}

// isEmpty reports whether the render has no object of the instance's own.
func (s *Snapshot) isEmpty() bool {
	return s.Goal == MatchRender && !s.Render.Paused && !s.any(func(o *Object) bool { return o.Rendered != nil && !o.isHook() && !o.Rendered.FromChartCRDs })
}

// followDepartures notes what a render means for the objects that it drops, and for those that it brings back.
func (s *Snapshot) followDepartures() {
	empty := s.isEmpty()
	for _, o := range s.Objects {
		entry := &o.Entry
		if s.Render.Suspended || o.retained {
			continue
		}
		if o.Rendered != nil || !entry.Leaving {
			s.followRecreation(o)
		}
		switch {
		case o.Rendered != nil:
		case entry.Loss == inventory.Everything && !empty:
			entry.Loss = inventory.NoLoss
		case entry.Loss == inventory.NoLoss:
			// A plan leaves out what is held already, and so is no consent to that.
			entry.Consented = entry.Consented || slices.Contains(s.Render.Consents, Risk(Delete, o.Ref.Kind))
			o.emptied = empty && !s.Render.OwnEdit
		}
	}
}

// secrecyOf says what a rendered Secret holds. If the template reads it back, only its past can tell that it is plain.
func (s *Snapshot) secrecyOf(o *Object) inventory.Secrecy {
	switch id := o.Ref.ID(); {
	case !id.Is("", "Secret"), o.isHook():
		return inventory.Unrecorded
	case s.Render.ReadBack[id] && o.Entry.Secrecy != inventory.Plain:
		return inventory.Unrecorded
	case s.Render.Random[id]:
		return inventory.Recorded
	}
	return inventory.Plain
}

// followSecrets lets a Secret count as plain only once the live one is.
func (s *Snapshot) followSecrets() {
	for _, o := range s.Objects {
		if o.Rendered == nil || !o.Ref.ID().Is("", "Secret") {
			continue
		}
		asRendered := o.Entry.State() == inventory.Planned || !s.outdated(o) && !s.isWithheld(o)
		if secrecy := s.secrecyOf(o); asRendered || secrecy != inventory.Plain {
			o.Entry.Secrecy = secrecy
		}
	}
}
