package rollout

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/instance/writer"
	"github.com/templet-io/templet/controller/rollout/turn"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// A simulation runs the real rounds and turns on a fake clock. Only renders, applies and health are made up.
// As in the controller, nothing is looked at unless an event or its own timer asks for that.

const (
	tick          = 500 * time.Millisecond
	healthTimeout = 10 * time.Second
)

// temper is what an instance does on a new revision. On the old one, each is sound.
type temper int

const (
	sound temper = iota
	neverHealthy
	flapping
	crashing
	unrenderable
)

// simulated is an instance with its objects.
type simulated struct {
	*api.TemplateInstance
	temper temper
	// restless is set when its source changes every other second, and broken while its owner's parameters are bad.
	restless, broken bool
	source           int
	// running is the revision of its objects. They have had it since revisedAt, and were last applied at appliedAt.
	running              string
	revisedAt, appliedAt time.Time
	// needsPass is set by an event, and refreshAt is the status writer's timer.
	needsPass bool
	refreshAt time.Time
	// hasFailed is set once it has shown a failure in its turn, other than while suspended.
	hasFailed bool
}

type simulation struct {
	*testing.T
	now       time.Time
	template  *engine.Template
	instances []*simulated
	campaign  *campaign
	// lookAt is the Template's timer. Until downUntil the controller is away.
	lookAt, downUntil time.Time
	// tookTurn is told of a turn before it is stored.
	tookTurn func(*simulated)
}

func (s *simulation) rollout() *api.RolloutStatus { return s.template.Status.Rollout }

func (s *simulation) isDue(timer time.Time) bool { return !timer.IsZero() && !s.now.Before(timer) }

func (s *simulation) wakeAll() {
	s.lookAt = s.now
	for _, i := range s.instances {
		i.needsPass = true
	}
}

func (s *simulation) step() {
	s.now = s.now.Add(tick)
	for _, i := range s.instances {
		if i.restless && s.now.Sub(noon)%(2*time.Second) == 0 {
			i.source, i.needsPass = i.source+1, true
		}
	}
	if s.now.Before(s.downUntil) {
		s.campaign = nil
		s.wakeAll()
		return
	}
	if s.isDue(s.lookAt) {
		s.look()
	}
	for _, i := range s.instances {
		if i.needsPass {
			s.pass(i)
		} else if s.isDue(i.refreshAt) || s.healthOf(i) != s.healthAt(i, s.now.Add(-tick)) {
			s.write(i, i.Status)
		}
	}
}

// look is Sync without the stored revisions.
func (s *simulation) look() {
	fleet, status := Fleet{Template: s.template, Namespaces: tiers{}}, begin(s.template, s.now)
	for _, i := range s.instances {
		fleet.Instances = append(fleet.Instances, i.TemplateInstance)
	}
	if s.lookAt = (time.Time{}); status.Phase == api.PhaseComplete || HasStopped(status) {
		s.campaign = nil
	} else {
		s.runRound(fleet, status)
	}
	if HasStopped(status) {
		fleet.followStop(status)
	}
	if was := s.rollout(); was.Phase != status.Phase || was.Revision != status.Revision || !slices.Equal(was.ApprovedRisks, status.ApprovedRisks) {
		s.Logf("%v: %s: %s", s.now.Sub(noon), status.Phase, status.Message)
		s.wakeAll()
	}
	s.template.Status.Rollout = status
}

func (s *simulation) runRound(fleet Fleet, status *api.RolloutStatus) {
	o, err := newRound(fleet, status, s.now)
	if err != nil {
		s.Fatal(err)
	}
	if s.campaign = (&state{campaign: s.campaign}).campaignFor(s.template); s.campaign == nil {
		s.campaign = newCampaign(s.template)
	}
	o.campaign = s.campaign
	chosen := o.run(true)
	if o.next.After > 0 {
		s.lookAt = s.now.Add(o.next.After)
	}
	for _, i := range s.instances {
		k := object.KeyOf(i)
		i.needsPass = i.needsPass || slices.ContainsFunc(chosen, func(m member) bool { return m.key == k })
		if !o.queued[k] {
			continue
		}
		tried := shapes["updates"]
		if i.temper == unrenderable {
			tried = shapes["wouldFail"]
		}
		found := o.shapeOf(tried.Key())
		found.tried, found.risks = tried, tried.Risks()
		o.previews[k], s.lookAt = &previewed{basis: basisOf(i.TemplateInstance, s.template), shape: found}, s.now
	}
	clear(o.queued)
	o.due = nil
}

func (s *simulation) set(status *api.InstanceStatus, conditionType string, value metav1.ConditionStatus, reason string) {
	status.Conditions = slices.Clone(status.Conditions)
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{Type: conditionType, Status: value, Reason: reason, LastTransitionTime: metav1.NewTime(s.now.Truncate(time.Second))})
}

// pass stores the turn with the new inputs, applies those, and reports.
func (s *simulation) pass(i *simulated) {
	i.needsPass = false
	taken, open, isNew := turn.Next(i.TemplateInstance, s.template, func() *api.Turn {
		if current := (&state{campaign: s.campaign}).campaignFor(s.template); current != nil {
			return current.turnFor(i.TemplateInstance, s.template, s.now)
		}
		return nil
	})
	if isNew {
		s.tookTurn(i)
		i.hasFailed = false
	}
	revision, status := s.template.StableRevision(), i.Status
	if open {
		revision = taken.Revision
	}
	status.ObservedGeneration, status.Phase = i.Generation, api.PhaseReady
	ended := turn.Pass{TookTurn: isNew}
	switch inputs := fmt.Sprint(revision, i.source, i.Spec.Parameters); {
	case i.Spec.Suspend:
		s.set(&status, api.ConditionSynced, metav1.ConditionFalse, api.ReasonSuspended)
	case i.broken, i.temper == unrenderable && revision != oldRevision:
		s.set(&status, api.ConditionSynced, metav1.ConditionTrue, api.ReasonSyncActive)
		s.set(&status, api.ConditionReady, metav1.ConditionFalse, api.ReasonApplyFailed)
		status.Phase, ended.Unrenderable = api.PhaseFailed, true
	default:
		s.set(&status, api.ConditionSynced, metav1.ConditionTrue, api.ReasonSyncActive)
		if inputs != status.InputsDigest {
			if i.appliedAt = s.now; i.running != revision {
				i.running, i.revisedAt = revision, s.now
			}
			status.InputsDigest, status.Turn = inputs, taken
			s.write(i, status)
			status.Conditions = i.Status.Conditions
		}
		s.set(&status, api.ConditionReady, metav1.ConditionTrue, api.ReasonReconciled)
		// Its prune waits until the turn has counted.
		if ended.Applied = !open || taken.CountedGeneration != 0; ended.Applied {
			status.AppliedRevision = revision
		}
	}
	status.Turn = turn.After(taken, ended)
	s.write(i, status)
}

func (s *simulation) healthOf(i *simulated) metav1.ConditionStatus { return s.healthAt(i, s.now) }

func (s *simulation) healthAt(i *simulated, at time.Time) metav1.ConditionStatus {
	temper := i.temper
	if i.running == oldRevision {
		temper = sound
	}
	inDip := at.Sub(i.revisedAt)%(4*time.Second) >= 2*time.Second
	switch {
	case at.Sub(i.appliedAt) < time.Second, temper == neverHealthy, temper == flapping && inDip:
		return metav1.ConditionUnknown
	case temper == crashing:
		return metav1.ConditionFalse
	}
	return metav1.ConditionTrue
}

// write is the status writer. New inputs get the whole of the health timeout.
func (s *simulation) write(i *simulated, status api.InstanceStatus) {
	before, health, reason := i.Status, s.healthOf(i), api.ReasonUnhealthy
	i.refreshAt = time.Time{}
	if health == metav1.ConditionUnknown && i.temper == neverHealthy {
		if i.refreshAt = i.appliedAt.Add(healthTimeout); !s.now.Before(i.refreshAt) {
			health, reason, i.refreshAt = metav1.ConditionFalse, api.ReasonHealthTimeout, time.Time{}
		}
	}
	s.set(&status, api.ConditionHealthy, health, reason)
	followed := *s.template
	status.Turn = turn.Merge(before.Turn, status.Turn)
	followed.Revision = s.template.Followed(&status)
	if recheck := turn.Count(&followed, &before, &status, s.now); recheck > 0 && (i.refreshAt.IsZero() || s.now.Add(recheck).Before(i.refreshAt)) {
		i.refreshAt = s.now.Add(recheck)
	}
	if i.Status = status; writer.Moved(&before, &status) {
		s.lookAt = s.now
	}
	if taken := status.Turn; taken != nil {
		newlyCounted := taken.CountedGeneration != 0 && (before.Turn == nil || before.Turn.CountedGeneration == 0)
		failing := engine.FailureOf(i.TemplateInstance) != nil || turn.IsOverdue(taken)
		i.needsPass, i.hasFailed = i.needsPass || newlyCounted, i.hasFailed || failing && taken.Reported && !i.Spec.Suspend
	}
}
