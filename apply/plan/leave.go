package plan

import (
	"slices"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// LeaveCRD follows a SetRender that lacks a CRD from a chart's crds/, because its update is left out. The CRD stays
// in the inventory and counts as right the way it is, so that a later chart can update it. One that is no longer
// ours is released. It reports whether that is news: the inputs or the CRD have changed since the last pass.
func (s *Snapshot) LeaveCRD(id object.ID) (news bool) {
	o := s.find(id)
	if o == nil {
		return !s.Render.SameInputs
	}
	s.withheld = slices.DeleteFunc(s.withheld, func(ref object.Ref) bool { return ref.ID() == id })
	entry := &o.Entry
	news = !s.Render.SameInputs || o.drifted || entry.State() != inventory.Current
	// An earlier chart may have had it among its templates, where it would be deleted.
	entry.Source = inventory.ChartCRDs
	if !s.owns(o) || o.Live.InstanceUID != s.Owner.UID {
		return news
	}
	entry.Failed, entry.Leaving, entry.Origin = false, false, inventory.NoOrigin
	s.retainAsItIs(o)
	return news
}
