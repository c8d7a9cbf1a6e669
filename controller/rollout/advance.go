package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
)

const maxFailureBytes = 500

// begin returns the status that follows from the stored one and the spec alone.
func begin(template *engine.Template) *api.RolloutStatus {
	stable, stored := template.StableRevision(), template.Status.Rollout
	fresh := &api.RolloutStatus{Phase: api.PhasePlanning, StableRevision: stable, Revision: template.Revision, Message: "previewing the revision for each instance"}
	if stable == template.Revision {
		fresh.Phase, fresh.Message = api.PhaseComplete, ""
	}
	if stored == nil || stored.Revision != template.Revision {
		return fresh
	}
	status, edited := api.Clone(stored), stored.StoppedGeneration != template.Generation
	switch {
	case stable == template.Revision:
		fresh.Plan = status.Plan
		return fresh
	case status.Phase == api.PhaseRolledBack && edited:
		return fresh
	case status.Phase == api.PhasePaused && edited:
		status.Phase, status.StoppedGeneration = api.PhaseProgressing, 0
	}
	return status
}

// HasStopped reports whether failures have ended a rollout. Only an edit of the Template starts it again.
func HasStopped(status *api.RolloutStatus) bool {
	return status.Phase == api.PhasePaused || status.Phase == api.PhaseRolledBack
}

// round is one look at a rollout that is under way.
type round struct {
	*campaign
	template *engine.Template
	status   *api.RolloutStatus
	members  []member
	now      time.Time
	next     work.Next
	invalid  bool
}

// advance moves the status on.
func (r *Rollouts) advance(state *state, fleet Fleet, status *api.RolloutStatus, canRollBack bool) (work.Next, error) {
	if HasStopped(status) {
		state.endCampaign()
		return work.Next{}, nil
	}
	o := round{template: fleet.Template, status: status, now: time.Now(), invalid: fleet.Invalid}
	var err error
	if o.members, err = fleet.members(o.now); err != nil {
		return work.Next{}, err
	}
	state.mu.Lock()
	if state.campaignFor(fleet.Template) == nil {
		state.campaign = newCampaign(fleet.Template)
	}
	o.campaign = state.campaign
	chosen, previewsDue := o.run(canRollBack), len(o.due) > 0
	state.mu.Unlock()
	if previewsDue {
		r.PlanQueue.Add(object.KeyOf(fleet.Template))
	}
	for _, m := range chosen {
		r.Reconciler.Wake(m.key)
	}
	return o.next, nil
}

// run returns the members that it has offered a turn.
func (o *round) run(canRollBack bool) (chosen []member) {
	offers := o.offers
	o.offers = map[object.Key]offer{}
	planned := o.joinPreviews(offers)
	o.replaceExamples()
	failures, doubtful := o.failures()
	allowed := scaled(o.template.Spec.Rollout.MaxFailures, 0, len(o.members))
	if len(failures) > allowed {
		o.stop(failures, allowed, canRollBack)
	} else if planned {
		o.gate()
	}
	if o.status.Phase != api.PhaseProgressing {
		clear(o.offers)
		return nil
	}
	if !slices.ContainsFunc(o.members, func(m member) bool { return m.stage == waitingForTurn || m.stage == inFlight }) {
		o.complete()
		return nil
	}
	o.status.Message = o.describeProgress()
	// Nothing may follow from a phase or an approval before it is stored.
	stored := o.template.Status.Rollout
	phaseIsStored := stored != nil && stored.Phase == api.PhaseProgressing && stored.Revision == o.revision
	allIsStored := phaseIsStored && slices.Equal(stored.ApprovedRisks, o.status.ApprovedRisks)
	if !planned || !allIsStored || len(failures)+doubtful > allowed {
		return nil
	}
	chosen = choose(o.members, max(1, scaled(o.template.Spec.Rollout.MaxInFlight, len(o.members)/10, len(o.members))))
	for _, m := range chosen {
		o.offers[m.key] = offer{uid: m.instance.UID, shape: m.shapeKey}
	}
	return chosen
}

// complete makes the revision the one that new instances get.
func (o *round) complete() {
	if o.invalid && !slices.ContainsFunc(o.members, func(m member) bool { return m.stage == arrived && !m.excused }) {
		o.status.Message = "the revision is not valid, and no instance is healthy on it, so it does not become stable"
		return
	}
	*o.status = api.RolloutStatus{Phase: api.PhaseComplete, StableRevision: o.revision, Revision: o.revision, Plan: o.status.Plan}
}

func scaled(limit *intstr.IntOrString, fallback, total int) int {
	// The CRD admits no other text than a percentage.
	value, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(limit, intstr.FromInt(fallback)), total, false)
	return value
}

// joinPreviews gives each waiting member its shape, and asks for the previews that are missing or out of date.
// It reports whether none is missing. An old one will do, or a tenant's edits could hold up everyone.
func (o *round) joinPreviews(offers map[object.Key]offer) (planned bool) {
	planned = true
	for i := range o.members {
		m := &o.members[i]
		if m.stage != waitingForTurn {
			continue
		}
		if offered, made := offers[m.key]; made && offered.uid == m.instance.UID {
			m.stage, m.shapeKey, o.offers[m.key] = inFlight, offered.shape, offered
			continue
		}
		known := o.previews[m.key]
		if known == nil || known.basis.uid != m.instance.UID {
			planned = false
			o.askUnlessUnderWay(m.key)
			continue
		}
		m.shapeKey = known.shape.key
		expires := !known.expires.IsZero()
		if known.basis != basisOf(m.instance, o.template) || expires && !o.now.Before(known.expires) {
			o.askUnlessUnderWay(m.key)
		} else if expires {
			o.next.NotAfter(known.expires.Sub(o.now))
		}
	}
	return planned
}

// replaceExamples has a shape tried again when the instance that it was tried with has left it.
func (o *round) replaceExamples() {
	shapeOf := make(map[object.Key]string, len(o.members))
	for _, m := range o.members {
		shapeOf[m.key] = m.shapeKey
	}
	for _, m := range o.members {
		if s := o.shapes[m.shapeKey]; m.stage == waitingForTurn && s != nil && s.example != (object.Key{}) && shapeOf[s.example] != s.key {
			s.example = m.key
			o.ask(m.key)
		}
	}
}

// failures also counts the members whose failure is too young to count.
func (o *round) failures() (failures []member, doubtful int) {
	for _, m := range o.members {
		if m.stage == failed {
			failures = append(failures, m)
		} else if m.failure != nil {
			doubtful++
			o.next.NotAfter(m.failsAt().Sub(o.now))
		} else if m.stage == inFlight && o.now.Before(m.excusedAt) {
			o.next.NotAfter(m.excusedAt.Sub(o.now))
		}
	}
	return failures, doubtful
}

func (o *round) stop(failures []member, allowed int, canRollBack bool) {
	first := slices.MinFunc(failures, func(a, b member) int { return cmp.Compare(a.key.String(), b.key.String()) })
	outcome := "the updated instances stay as they are"
	o.status.Phase, o.status.StoppedGeneration = api.PhasePaused, o.template.Generation
	if o.template.Spec.Rollout.OnFailure == api.OnFailureRollBack {
		if outcome += ", because the stable revision is not stored, or its chart has been pushed again"; canRollBack {
			o.status.Phase, outcome = api.PhaseRolledBack, "the updated instances go back to the stable revision"
		}
	}
	// The instance's message may quote its values, which the Template's readers need not be allowed to see.
	o.status.Message = fmt.Sprintf("%d failed on the new revision, and maxFailures is %d, so %s; edit the Template to go on. %s: %s; its status has the message",
		len(failures), allowed, outcome, first.key, first.failure.Reason)
}

// gate takes in an approval, and lets the rollout go on if that covers the risks that are left.
func (o *round) gate() {
	status, approval := o.status, o.template.Annotations[api.AnnotationApprove]
	if status.Plan != nil && status.Plan.ID == approval {
		// It is the plan that the person has seen, even if it has changed since.
		o.approve(status.Plan)
	}
	if status.Phase == api.PhaseProgressing && !o.needsApproval(o.risksLeft()) {
		return
	}
	plan := preview.Summarize(o.revision, o.groups())
	if plan.ID == approval {
		o.approve(plan)
	}
	if status.Phase, status.Plan = api.PhaseProgressing, plan; !o.needsApproval(plan.Risks) {
		return
	}
	why := "approval is Always"
	if unapproved := slices.DeleteFunc(slices.Clone(plan.Risks), func(risk string) bool { return slices.Contains(status.ApprovedRisks, risk) }); len(unapproved) > 0 {
		why = "it would " + conditions.Clip(strings.Join(unapproved, ", "), maxFailureBytes)
	}
	status.Phase = api.PhaseAwaitingApproval
	status.Message = fmt.Sprintf("plan %s needs approval, because %s; to approve it, annotate the Template with %s=%[1]s", plan.ID, why, api.AnnotationApprove)
}

func (o *round) approve(plan *api.Plan) {
	risks := slices.Concat(o.status.ApprovedRisks, plan.Risks)
	slices.Sort(risks)
	o.status.Approved, o.status.ApprovedRisks = true, slices.Compact(risks)
}

func (o *round) needsApproval(risks []string) bool {
	return o.template.Spec.Rollout.Approval == api.ApprovalAlways && !o.status.Approved || !isCovered(o.template, o.status, risks)
}

func (o *round) risksLeft() (risks []string) {
	seen := map[string]bool{}
	for _, m := range o.members {
		if m.stage == waitingForTurn && !seen[m.shapeKey] {
			seen[m.shapeKey], risks = true, append(risks, o.shapes[m.shapeKey].risks...)
		}
	}
	return risks
}

// groups has the members that have yet to take their turn, by shape.
func (o *round) groups() []preview.Group {
	byKey := map[string]preview.Group{}
	for _, m := range o.members {
		if _, offered := o.offers[m.key]; m.stage == waitingForTurn || offered {
			shape := o.shapes[m.shapeKey]
			byKey[m.shapeKey] = preview.Group{Shape: shape.tried, Message: shape.message, Instances: append(byKey[m.shapeKey].Instances, m.key.String())}
		}
	}
	return slices.Collect(maps.Values(byKey))
}

func (o *round) describeProgress() string {
	var counts [failed + 1]int
	for _, m := range o.members {
		counts[m.stage]++
	}
	message := fmt.Sprintf("%d of %d instances are done, and %d in flight", counts[arrived]+counts[failed], len(o.members), counts[inFlight])
	if counts[failed] > 0 {
		message += fmt.Sprintf("; %d failed", counts[failed])
	}
	if group := currentGroup(o.members); group < len(o.template.Groups) {
		message = fmt.Sprintf("in group %s: %s", o.template.Groups[group].Name, message)
	}
	return message
}
