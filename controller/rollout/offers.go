package rollout

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
)

// offer lets one instance take its turn.
type offer struct {
	uid   types.UID
	shape string
	// group is "" for an instance in none.
	group string
}

// Offered returns the turn that an instance may take now, or nil.
func (r *Rollouts) Offered(instance *api.TemplateInstance, template *engine.Template) (turn *api.Turn) {
	r.withCampaign(template, func(c *campaign) { turn = c.turnFor(instance, template, time.Now()) })
	return turn
}

func (c *campaign) turnFor(instance *api.TemplateInstance, template *engine.Template, now time.Time) *api.Turn {
	stored := template.Status.Rollout
	progressing := stored != nil && stored.Phase == api.PhaseProgressing && stored.Revision == template.Revision
	offered, made := c.offers[object.KeyOf(instance)]
	if !made || offered.uid != instance.UID || !progressing || template.LeavesOut(instance) {
		return nil
	}
	shape := c.shapes[offered.shape]
	// What waits for the instance's own approval may keep it from becoming healthy.
	mayBeHeld := instance.Status.PassedOver == c.revision && len(shape.risks) > 0 && template.Spec.Rollout.Approval != api.ApprovalNever
	return &api.Turn{
		Revision: c.revision, From: c.from, Shape: offered.shape, Group: offered.group,
		Excused: mayBeHeld || engine.WasFailing(instance, template), Foretold: shape.tried.Foretold(stored.ApprovedRisks),
		StartedAt: new(metav1.NewTime(now.Truncate(time.Second))), Generation: instance.Generation, Spec: engine.OwnersSpec(instance),
	}
}

// Confirm is the last check before an instance takes its turn, since its preview may be out
// of date. A risk that nobody has approved ends the offer, and goes into the plan.
func (r *Rollouts) Confirm(instance *api.TemplateInstance, template *engine.Template, actual preview.Shape) bool {
	if isCovered(template, template.Status.Rollout, actual.Risks()) {
		return true
	}
	r.withCampaign(template, func(c *campaign) { c.withdraw(instance, template, actual) })
	r.config.WakeTemplate(object.KeyOf(template))
	return false
}

func (c *campaign) withdraw(instance *api.TemplateInstance, template *engine.Template, actual preview.Shape) {
	k, found := object.KeyOf(instance), c.shapeOf(actual.Key())
	found.tried, found.risks = actual, actual.Risks()
	c.previews[k] = &previewed{basis: basisOf(instance, template), shape: found}
	delete(c.offers, k)
}

func (r *Rollouts) withCampaign(template *engine.Template, use func(*campaign)) {
	state := r.state(object.KeyOf(template))
	if state == nil {
		return
	}
	state.mu.Lock()
	defer state.mu.Unlock()
	if c := state.campaignFor(template); c != nil {
		use(c)
	}
}

func isCovered(template *engine.Template, status *api.RolloutStatus, risks []string) bool {
	return template.Spec.Rollout.Approval == api.ApprovalNever ||
		!slices.ContainsFunc(risks, func(risk string) bool { return !slices.Contains(status.ApprovedRisks, risk) })
}
