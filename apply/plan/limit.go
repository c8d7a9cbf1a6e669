package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/internal/object"
)

// Under a prune limit, an object is deleted only once its entry has a stored
// clearance. So an approval covers exactly its objects, across any crash.

// PruneLimit bounds what pruning may delete. The zero value bounds nothing.
type PruneLimit struct {
	// Allowed is a number, or a percentage of the objects.
	Allowed *intstr.IntOrString
	// Recent counts the deletions that were cleared within the limit, and have left the inventory.
	Recent int
	// OutOf is that of a hold which has begun. What has been created since must not raise a percentage.
	OutOf int
	// Approved is the ID that a person has given.
	Approved string
}

// pruneWindow is how long a deletion counts against the limit.
const pruneWindow = 10 * time.Minute

// PruneLimitOf joins a limit with what an instance has used of it.
func PruneLimitOf(instance *api.TemplateInstance, allowed *intstr.IntOrString, now time.Time) PruneLimit {
	limit := PruneLimit{Allowed: allowed, Approved: instance.Annotations[api.AnnotationApprove]}
	for _, prune := range RecentPrunes(&instance.Status, now) {
		limit.Recent += int(prune.Count)
	}
	if held := instance.Status.HeldPrune; held != nil {
		limit.OutOf = int(held.OutOf)
	}
	return limit
}

// RecentPrunes returns those that still count. None expires during a hold, which time alone must not end.
func RecentPrunes(status *api.InstanceStatus, now time.Time) []api.RecentPrune {
	return slices.DeleteFunc(slices.Clone(status.RecentPrunes), func(prune api.RecentPrune) bool {
		return status.HeldPrune == nil && now.Sub(prune.Time.Time) > pruneWindow
	})
}

// HoldsPrune reports whether a render's deletions would wait for approval.
func HoldsPrune(s *Snapshot) bool { return Make(s).heldPrune != nil }

// HeldPrune is the deletions that wait for approval.
type HeldPrune struct {
	ID      string
	Objects []object.Ref
	OutOf   int
}

func (a Action) needsClearance() bool { return a.deletes() && a.fatedToWait(ForLimit) }

// limitPruning decides on the deletions that have no clearance yet. It does so as soon as they are
// known, however long they will wait for health, so that a person hears of a hold at once.
//
// For example, the limit is 50%, 6 objects are listed and 2 were pruned a minute ago. Half of those 8
// may go, so 2 more are cleared. If 3 are to go, all 3 are held.
func (p *Plan) limitPruning() {
	limit := p.snapshot.Pruning.Limit
	if !p.has(Action.needsClearance) {
		return
	}
	held, used, id := HeldPrune{OutOf: limit.Recent}, limit.Recent, sha256.New()
	for _, a := range p.Actions {
		entry := a.Object.Entry
		if applied := entry.WasApplied() && !entry.IsHook(); applied || a.needsClearance() {
			held.OutOf++
		}
		switch {
		case entry.Clearance == inventory.WithinLimit && a.leaves():
			used++
		case entry.Clearance == inventory.NoClearance && a.needsClearance():
			held.Objects = append(held.Objects, a.Object.Ref)
			_, _ = fmt.Fprintln(id, a.UID)
		}
	}
	held.ID, held.OutOf = hex.EncodeToString(id.Sum(nil)[:6]), cmp.Or(limit.OutOf, held.OutOf)
	// The CRD admits no other text than a percentage, and zero is safe for any.
	allowed, _ := intstr.GetScaledValueFromIntOrPercent(limit.Allowed, held.OutOf, false)
	switch {
	case len(held.Objects) == 0:
	case held.ID == limit.Approved:
		p.clearance = inventory.Approved
	case used+len(held.Objects) <= allowed:
		p.clearance = inventory.WithinLimit
	default:
		p.heldPrune = &held
	}
}

// clearanceOf returns the clearance that an object's entry is to have.
func (p Plan) clearanceOf(a Action) inventory.Clearance {
	switch {
	case a.Object.Rendered != nil:
		return inventory.NoClearance
	case a.needsClearance():
		return cmp.Or(a.Object.Entry.Clearance, p.clearance)
	}
	return a.Object.Entry.Clearance
}
