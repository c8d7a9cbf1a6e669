package rollout

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
)

// offer lets one instance take its turn.
type offer struct {
	uid   types.UID
	shape string
}

// Offered returns the turn that an instance may take now, or nil.
func (r *Rollouts) Offered(instance *api.TemplateInstance, template *engine.Template) *api.Turn {
	stored := template.Status.Rollout
	progressing := stored != nil && stored.Phase == api.PhaseProgressing && stored.Revision == template.Revision
	if !progressing || template.Holds(instance) {
		return nil
	}
	var turn *api.Turn
	r.withCampaign(template, func(c *campaign) {
		if offered, made := c.offers[object.KeyOf(instance)]; made && offered.uid == instance.UID {
			turn = &api.Turn{
				Revision: c.revision, From: c.from, Shape: offered.shape, Excused: engine.WasFailing(instance, template),
				StartedAt: new(conditions.Now()), Generation: instance.Generation,
			}
		}
	})
	return turn
}

// Confirm is the last check before an instance takes its turn, since its preview may be out
// of date. A risk that nobody has approved ends the offer, and goes into the plan.
func (r *Rollouts) Confirm(instance *api.TemplateInstance, template *engine.Template, actual preview.Shape) bool {
	if isCovered(template, template.Status.Rollout, actual.Risks()) {
		return true
	}
	r.withCampaign(template, func(c *campaign) {
		k, found := object.KeyOf(instance), c.shapeOf(actual.Key())
		found.tried, found.risks = actual, actual.Risks()
		c.previews[k] = &previewed{basis: basisOf(instance, template), shape: found}
		delete(c.offers, k)
	})
	r.config.WakeTemplate(object.KeyOf(template))
	return false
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

// choose returns the members whose turn has come. In a group, one of each shape goes first. Those
// that were failing before can prove nothing, so they go when the others are done.
func choose(members []member, maxInFlight int) (chosen []member) {
	group, room := currentGroup(members), maxInFlight
	var waiting []member
	begun := map[string]bool{}
	for _, m := range members {
		switch {
		case m.stage == inFlight:
			room--
		case m.stage == waitingForTurn && m.group == group:
			waiting = append(waiting, m)
		}
		if m.stage != waitingForTurn && m.group == group && !m.excused {
			begun[m.shapeKey] = true
		}
	}
	if room <= 0 {
		return nil
	}
	slices.SortFunc(waiting, func(a, b member) int {
		return cmp.Or(cmp.Compare(a.key.Namespace, b.key.Namespace), cmp.Compare(a.key.Name, b.key.Name))
	})
	var others, excused []member
	for _, m := range waiting {
		switch {
		case m.excused:
			excused = append(excused, m)
		case begun[m.shapeKey]:
			others = append(others, m)
		default:
			chosen, begun[m.shapeKey] = append(chosen, m), true
		}
	}
	if chosen = append(chosen, others...); len(chosen) > 0 {
		return chosen[:min(len(chosen), room)]
	}
	if room < maxInFlight {
		return nil
	}
	return excused[:min(len(excused), room)]
}

// currentGroup is the first that has a member waiting, or on its way.
func currentGroup(members []member) int {
	group := math.MaxInt
	for _, m := range members {
		if m.stage == waitingForTurn || m.stage == inFlight && !m.excused {
			group = min(group, m.group)
		}
	}
	return group
}
