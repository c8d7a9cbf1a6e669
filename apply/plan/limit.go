package plan

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
)

// PruneLimit bounds what pruning may delete. The zero value bounds nothing.
type PruneLimit struct {
	// Allowed is a number, or a percentage of the objects.
	Allowed *intstr.IntOrString
	// Recent counts the deletions that were cleared within the limit, and have left the inventory.
	Recent int
	// OutOf is that of a hold which has begun. What has been created since must not raise a percentage.
	OutOf int
}

// pruneWindow is how long a deletion counts against the limit.
const pruneWindow = 10 * time.Minute

// PruneLimitOf joins a limit with what an instance has used of it.
func PruneLimitOf(status *api.InstanceStatus, allowed *intstr.IntOrString, now time.Time) PruneLimit {
	limit := PruneLimit{Allowed: allowed}
	for _, prune := range RecentPrunes(status, now) {
		limit.Recent += int(prune.Count)
	}
	if held := status.HeldPrune; held != nil {
		limit.OutOf = int(held.OutOf)
	}
	return limit
}

// RecentPrunes returns those that still count. None expires during a hold, which time alone must not end.
func RecentPrunes(status *api.InstanceStatus, now time.Time) []api.RecentPrune {
	heldByLimit := status.HeldPrune != nil && status.HeldPrune.OutOf > 0
	return slices.DeleteFunc(slices.Clone(status.RecentPrunes), func(prune api.RecentPrune) bool {
		return !heldByLimit && now.Sub(prune.Time.Time) > pruneWindow
	})
}

// countsAgainstLimit reports whether an action must have a clearance.
func (p Plan) countsAgainstLimit(a Action) bool {
	recreates := a.Verb == Recreate && a.Reason == Changed
	return a.deletes() && a.fatedToWait(ForLimit) || recreates && p.snapshot.Pruning.Unplanned
}

// lacksClearance leaves out what awaits consent. That may take long, and must not use up the limit meanwhile.
func (p Plan) lacksClearance(a Action) bool {
	return p.countsAgainstLimit(a) && !a.awaitsConsent() && a.Object.Entry.Clearance == inventory.NoClearance
}

// passesLimit judges the deletions that have no clearance yet. It also returns what a percentage is of.
//
// For example, the limit is 50%, 6 objects are listed and 2 were pruned a minute ago. Half of those 8
// may go, so 2 more are cleared. If 3 are to go, all 3 are held.
func (p Plan) passesLimit() (passes bool, outOf int) {
	if !p.has(p.lacksClearance) {
		return false, 0
	}
	limit := p.snapshot.Pruning.Limit
	used, outOf := limit.Recent, limit.Recent
	for _, a := range p.Actions {
		entry := a.Object.Entry
		if applied := entry.WasApplied() && !entry.IsHook(); applied || p.countsAgainstLimit(a) {
			outOf++
		}
		cleared := entry.Clearance == inventory.WithinLimit && a.leaves() && !a.awaitsConsent()
		if cleared || p.lacksClearance(a) {
			used++
		}
	}
	outOf = cmp.Or(limit.OutOf, outOf)
	// The CRD admits no other text than a percentage, and zero is safe for any.
	allowed, _ := intstr.GetScaledValueFromIntOrPercent(limit.Allowed, outOf, false)
	return used > allowed, outOf
}
