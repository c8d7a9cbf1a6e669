package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
)

const maxFailureBytes = 500

// begin returns the status that follows from the stored one and the Template alone.
func begin(template *engine.Template, now time.Time) *api.RolloutStatus {
	stable, stored := template.StableRevision(), template.Status.Rollout
	fresh := &api.RolloutStatus{Phase: api.PhasePlanning, StableRevision: stable, Revision: template.Revision, Message: "previewing the revision for each instance"}
	if stable == template.Revision {
		fresh.Phase, fresh.Message = api.PhaseComplete, ""
	}
	if stored == nil || stored.Revision != template.Revision {
		return fresh
	}
	if stable == template.Revision {
		fresh.Plan = api.Clone(stored.Plan)
		return fresh
	}
	status := api.Clone(stored)
	if !HasStopped(status) {
		return status
	}
	edited, approved := wasEdited(template, status), template.Annotations[api.AnnotationApprove] == engine.PauseID(status)
	switch {
	case engine.GoesBack(status) && edited:
		return fresh
	case status.Phase == api.PhasePaused && (edited || approved):
		if approved {
			status.ResumedAt = new(metav1.NewTime(now.Truncate(time.Second)))
		}
		status.Phase, status.StoppedGeneration, status.StoppedSpec, status.StoppedBecause = api.PhaseProgressing, 0, "", ""
	case status.StoppedSpec == "":
		// An older version stored neither.
		status.StoppedSpec, status.StoppedBecause = engine.ShortDigest(template.Spec), status.Message
	default:
		// A restore counts the generations anew, and the next edit must not pass for the one that it stopped at.
		status.StoppedGeneration = template.Generation
	}
	return status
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
	// hasArrival is set while an instance is not yet a member, but is going to be.
	hasArrival bool
	// restoreEnds is set while more instances may come from a backup.
	restoreEnds time.Time
}

// advance moves on a rollout that is under way.
func (r *Rollouts) advance(state *state, fleet Fleet, status *api.RolloutStatus, canRollBack bool) (work.Next, error) {
	o, err := newRound(fleet, status, time.Now())
	if err != nil {
		return work.Next{}, err
	}
	o.restoreEnds = state.shelf.restoreEnds(fleet.Template)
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

// newRound leaves it to the caller to set the campaign.
func newRound(fleet Fleet, status *api.RolloutStatus, now time.Time) (*round, error) {
	members, err := fleet.members(status, now)
	return &round{template: fleet.Template, status: status, members: members, now: now, invalid: fleet.Invalid, hasArrival: fleet.hasArrival()}, err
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
	if o.now.Before(o.restoreEnds) {
		o.status.Message = "the Template comes from a backup, and waits a moment for its instances"
		o.next.NotAfter(o.restoreEnds.Sub(o.now))
		return nil
	}
	group := currentGroup(o.members)
	if group == noGroup && !slices.ContainsFunc(o.members, func(m member) bool { return m.stage == inFlight }) {
		o.complete()
		return nil
	}
	o.status.Message = o.describeProgress(group)
	// Nothing may follow from a phase or an approval before it is stored.
	stored := o.template.Status.Rollout
	phaseIsStored := stored != nil && stored.Phase == api.PhaseProgressing && stored.Revision == o.revision
	allIsStored := phaseIsStored && slices.Equal(stored.ApprovedRisks, o.status.ApprovedRisks)
	if !planned || !allIsStored || len(failures)+doubtful > allowed {
		return nil
	}
	chosen = choose(o.members, max(1, scaled(o.template.Spec.Rollout.MaxInFlight, len(o.members)/10, len(o.members))))
	for _, m := range chosen {
		o.offers[m.key] = offer{uid: m.instance.UID, shape: m.shapeKey, group: o.nameOf(m.group)}
	}
	return chosen
}

// complete makes the revision the one that new instances get.
func (o *round) complete() {
	if o.hasArrival {
		o.status.Message = "waiting for the first status of an instance that is being applied or restored"
		// One that is refused never tells its Template.
		o.next.NotAfter(time.Second)
		return
	}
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
		if known.shape == nil {
			planned = false
		} else {
			m.shapeKey = known.shape.key
		}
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
		}
		if !m.recheckAt.IsZero() {
			o.next.NotAfter(m.recheckAt.Sub(o.now))
		}
	}
	return failures, doubtful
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

// nameOf returns "" for the instances in no group.
func (o *round) nameOf(group int) string {
	if group == noGroup || group >= len(o.template.Groups) {
		return ""
	}
	return o.template.Groups[group].Name
}

func (o *round) describeProgress(group int) string {
	var counts [failed + 1]int
	for _, m := range o.members {
		counts[m.stage]++
	}
	message := fmt.Sprintf("%d of %d instances are done, and %d in flight", counts[arrived]+counts[failed], len(o.members), counts[inFlight])
	if counts[failed] > 0 {
		message += fmt.Sprintf("; %d failed", counts[failed])
	}
	if name := o.nameOf(group); name != "" {
		message = fmt.Sprintf("in group %s: %s", name, message)
	}
	return message + o.describeWait(group)
}

// describeWait names an instance that only a person can move on.
func (o *round) describeWait(group int) string {
	var interrupted, spoiled []member
	mayBeTested := false
	for _, m := range o.members {
		switch {
		case m.interrupted:
			interrupted = append(interrupted, m)
		case m.group != group:
		case m.spoiled:
			spoiled = append(spoiled, m)
		case m.stage == waitingForTurn || m.stage == inFlight:
			mayBeTested = true
		}
	}
	if len(interrupted) > 0 {
		first := slices.MinFunc(interrupted, byName)
		return fmt.Sprintf("; waiting for %s, which %s in its turn", first.key, obstacleOf(first.instance, o.template))
	}
	if len(spoiled) > 0 && !mayBeTested {
		return fmt.Sprintf("; waiting for %s to be healthy: it has failed since its owner changed it, and no other instance has tested the revision in its place",
			slices.MinFunc(spoiled, byName).key)
	}
	return ""
}
