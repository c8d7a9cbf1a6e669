package plan

import (
	"cmp"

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
	entry := &o.Entry
	news = !s.Render.SameInputs || o.drifted || entry.State() != inventory.Current
	// An earlier chart may have had it among its templates, where it would be deleted.
	entry.Source = inventory.ChartCRDs
	if !s.owns(o) || o.Live.InstanceUID != s.Owner.UID {
		return news
	}
	o.retained, o.drifted = true, false
	entry.Failed, entry.Leaving, entry.Origin = false, false, inventory.NoOrigin
	entry.UID, entry.Content = inventory.UIDDigest(o.Live.UID), cmp.Or(entry.Content, inventory.ContentDigest(o.Live.UID, nil))
	entry.Fields, entry.Values = inventory.FieldsDigest(o.Live, s.WasIgnored), inventory.ValuesDigest(o.Live, s.WasIgnored)
	return news
}
