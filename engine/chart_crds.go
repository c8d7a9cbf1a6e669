package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/firstfew"
	"github.com/templet-io/templet/internal/object"
)

const namedDrops = 5

// LossyUpdate is an update of a CRD from a chart's crds/ that is left out, because the API server would prune what the CRD drops from everyone's resources.
type LossyUpdate struct {
	CRD     object.Ref
	Dropped []string
}

func (u LossyUpdate) String() string {
	return fmt.Sprintf("Left %s as it is, because the chart's would drop %s; to drop that, apply the chart's CRD with kubectl",
		u.CRD, firstfew.Joined(u.Dropped, namedDrops))
}

// withoutLossyUpdates takes those CRDs out of the objects. The error is object.ErrPending.
func (p Planning) withoutLossyUpdates(objects []object.Rendered) (_ []object.Rendered, lossy []LossyUpdate, pending error) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(rendered object.Rendered) bool {
		if !rendered.FromChartCRDs || !object.IsCRD(rendered.ID()) {
			return false
		}
		live, err := p.liveCRD(rendered)
		if errors.Is(err, object.ErrPending) {
			pending = err
		}
		if live == nil || live.Terminating {
			return false
		}
		dropped := live.Definition().DroppedBy(rendered)
		if len(dropped) > 0 {
			lossy = append(lossy, LossyUpdate{CRD: rendered.Ref, Dropped: dropped})
		}
		return len(dropped) > 0
	})
	return objects, lossy, pending
}

// liveCRD prefers the version that the plan sees. That cache lacks a CRD which has lost our label, as by kubectl replace.
func (p Planning) liveCRD(rendered object.Rendered) (*object.Live, error) {
	if inventory.Lists(p.Status.RenderedResources, rendered.ID()) {
		if live, err := p.Caches.Rendered(rendered.Ref); live != nil {
			return live, err
		}
	}
	return p.Caches.ExistingCRD(rendered)
}

// leaveCRDs returns the updates that have not been reported yet.
func leaveCRDs(snapshot *plan.Snapshot, lossy []LossyUpdate) (news []LossyUpdate) {
	for _, update := range lossy {
		if snapshot.LeaveCRD(update.CRD.ID()) {
			news = append(news, update)
		}
	}
	return news
}
