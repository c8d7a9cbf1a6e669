package plan

import (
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
	// Limit is a number, or a percentage of the objects.
	Limit *intstr.IntOrString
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
	limit := PruneLimit{Limit: allowed, Approved: instance.Annotations[api.AnnotationApprove]}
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
func HoldsPrune(s *Snapshot) bool {
	p := decide(s)
	p.limitPruning()
	return p.heldPrune != nil
}

// HeldPrune is the deletions that wait for approval.
type HeldPrune struct {
	ID      string
	Objects []object.Ref
	OutOf   int
}

func (p Plan) prunes(a Action) bool {
	return p.leaves(a.Object) && !a.Object.isHook() && (a.Verb == Delete || a.Verb == Inspect)
}

// limitPruning decides on the deletions that have no clearance yet. It does so as soon as they are
// known, however long they will wait for health, so that a person hears of a hold at once.
func (p *Plan) limitPruning() {
	s := p.snapshot
	if s.Goal != MatchRender || s.PruneLimit.Limit == nil {
		return
	}
	held, used, id := HeldPrune{OutOf: s.PruneLimit.Recent}, s.PruneLimit.Recent, sha256.New()
	for _, a := range p.Actions {
		digest := a.Object.Entry.Digest
		if digest.UID != "" && !a.Object.isHook() || p.prunes(a) {
			held.OutOf++
		}
		switch {
		case digest.Clearance == inventory.WithinLimit && p.leaves(a.Object):
			used++
		case digest.Clearance == "" && p.prunes(a):
			held.Objects = append(held.Objects, a.Object.Ref)
			_, _ = fmt.Fprintln(id, a.UID)
		}
	}
	if s.PruneLimit.OutOf > 0 {
		held.OutOf = s.PruneLimit.OutOf
	}
	// The CRD admits no other text than a percentage, and zero is safe for any.
	limit, _ := intstr.GetScaledValueFromIntOrPercent(s.PruneLimit.Limit, held.OutOf, false)
	switch held.ID = hex.EncodeToString(id.Sum(nil)[:6]); {
	case len(held.Objects) == 0:
	case held.ID == s.PruneLimit.Approved:
		p.clearance = inventory.Approved
	case used+len(held.Objects) <= limit:
		p.clearance = inventory.WithinLimit
	default:
		p.heldPrune = &held
		p.hold(ForLimit, func(a Action) bool { return p.prunes(a) && a.Object.Entry.Clearance != inventory.Approved })
	}
}

// clearanceOf returns the clearance that an object's entry is to have.
func (p Plan) clearanceOf(a Action) inventory.Clearance {
	switch has := a.Object.Entry.Clearance; {
	case a.Object.Rendered != nil:
		return ""
	case has == "" && p.prunes(a):
		return p.clearance
	default:
		return has
	}
}

// noteClearances takes in what the inventory that was just stored has cleared, or held.
func (s *Snapshot) noteClearances() {
	if s.PruneLimit.Limit == nil {
		return
	}
	p := Make(s)
	if p.heldPrune != nil {
		s.PruneLimit.OutOf = p.heldPrune.OutOf
	}
	for _, a := range p.Actions {
		a.Object.Entry.Clearance = p.clearanceOf(a)
	}
}
