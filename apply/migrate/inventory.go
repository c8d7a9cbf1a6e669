package migrate

import (
	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
)

// Inventory reads the stored entries, and notes what their writer left out. Nothing that it notes
// is stored, so it causes no write. The Template is the one that they came from, or nil if it is gone.
func Inventory(stored []api.RenderedResource, template *api.Template) []inventory.Entry {
	mayBeChart := template == nil || template.Spec.Helm != nil
	entries := make([]inventory.Entry, len(stored))
	for i, resource := range stored {
		entry := inventory.Parse(resource)
		// The vendor's operator listed what it had applied, and stored no digest.
		entry.Unhashed = resource.Digest == ""
		// An older templet did not note which version a Job ran, or where a CRD came from.
		entry.Incomplete = entry.Ref.IsJob() && !entry.IsHook() && entry.Run.Version == ""
		if mayBeChart && entry.Source == inventory.NoSource && object.IsCRD(entry.Ref.ID()) {
			entry.Source = inventory.MaybeChartCRDs
		}
		entries[i] = entry
	}
	return entries
}

// Hashes gives the entries of intact objects the hashes that an older templet left out.
// It waits for every cache, so that an upgrade takes one status write.
func Hashes(snapshot *plan.Snapshot) {
	if snapshot.Pending() {
		return
	}
	for _, o := range snapshot.Objects {
		if entry := &o.Entry; entry.Values == "" && !entry.IsHook() && snapshot.IsIntact(o) {
			entry.Values, entry.Paths = inventory.OwnValuesDigest(o.Live, snapshot.WasIgnored), inventory.PathsDigest(o.Live, nil)
		}
	}
}
