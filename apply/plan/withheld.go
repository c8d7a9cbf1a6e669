package plan

import (
	"slices"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// A new version of templet may render the same inputs differently. Nobody has asked
// for that change, so it is withheld until the inputs change: no object is created, written or pruned for it.

func (s *Snapshot) withholds() bool {
	return s.Render.NewRules && s.Render.isRepeat() && !s.Render.Paused
}

// withholdNew drops the objects that only today's rules render.
func (s *Snapshot) withholdNew() {
	s.withheld = nil
	if !s.withholds() {
		return
	}
	inUse := map[string]bool{"": true}
	for _, o := range s.Objects {
		inUse[o.Ref.Namespace] = inUse[o.Ref.Namespace] || o.listed
	}
	s.Objects = slices.DeleteFunc(s.Objects, func(o *Object) bool {
		unknown := !o.listed && !o.Entry.WasApplied() && !o.isHook()
		wasSkipped := s.Render.HadSkips && !inUse[o.Ref.Namespace]
		isNew := unknown && !wasSkipped && !o.Rendered.FromChartCRDs
		if isNew {
			s.withheld = append(s.withheld, o.Ref)
		}
		return isNew
	})
}

// withholdPrunes keeps the objects that today's rules no longer render.
func (s *Snapshot) withholdPrunes() {
	for _, o := range s.Objects {
		dropped := o.Rendered == nil && !o.retained && !o.isHook() && o.Entry.State() == inventory.Current
		if dropped && s.withholds() {
			o.retained, s.withheld = true, append(s.withheld, o.Ref)
		}
	}
}

// isWithheld reports whether an existing object's render differs. A repair would bring that change, so it gets none.
func (s *Snapshot) isWithheld(o *Object) bool {
	if !s.withholds() || o.Rendered == nil || o.isHook() {
		return false
	}
	applied := o.Entry.State() == inventory.Current && o.Entry.Describes(o.Live) && !s.retired(o)
	return applied && s.rendersDifferently(o)
}

func (s *Snapshot) allWithheld() []object.Ref {
	refs := slices.Clone(s.withheld)
	for _, o := range s.Objects {
		if s.isWithheld(o) {
			refs = append(refs, o.Ref)
		}
	}
	return refs
}
