package rollout

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/rollout/turn"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// stage is how far an instance has come in a rollout.
type stage int

const (
	waitingForTurn stage = iota
	inFlight
	// arrived is done: healthy on the new revision, or excused.
	arrived
	failed
)

// member is an instance that follows the rollout.
type member struct {
	key      object.Key
	instance *api.TemplateInstance
	// group is an index into the Template's groups, or their number for the rest.
	group    int
	stage    stage
	shapeKey string
	// excused is set when its failure does not count: it was failing before, a person has accepted that, or its owner has changed it.
	excused bool
	// spoiled is set in the last case, where it was to test the revision and has not. Tested is set once it has, with either result.
	spoiled, tested bool
	// interrupted is set while it is suspended or frozen in flight.
	interrupted bool
	// failure is set while it fails on the new revision, also before that counts.
	failure *failure
	// recheckAt is when time alone moves it on.
	recheckAt time.Time
}

// failure is how an instance fails in its turn.
type failure struct {
	reason string
	since  time.Time
	// overdue is set when no condition of the instance shows it.
	overdue bool
}

// IsUser reports whether an instance counts as one of a Template's.
func IsUser(instance *api.TemplateInstance, template *engine.Template) bool {
	status := &instance.Status
	return template.IsResolvedIn(status) && !meta.IsStatusConditionFalse(status.Conditions, api.ConditionTargetNamespaceAllowed)
}

// members leaves out the instances that are being deleted or not yet seen, those that wait for a dependency, and those that were frozen or suspended before their turn.
func (f Fleet) members(status *api.RolloutStatus, now time.Time) (members []member, err error) {
	namespaces := map[string]labels.Set{}
	for _, instance := range f.Instances {
		open := f.Template.OpenTurn(&instance.Status)
		hasTurn := open != nil && open.Revision == f.Template.Revision
		passedOver := !hasTurn && f.Template.Holds(instance) || engine.AwaitsDependencies(&instance.Status)
		if passedOver || !IsUser(instance, f.Template) || instance.DeletionTimestamp != nil {
			continue
		}
		m := member{key: object.KeyOf(instance), instance: instance}
		if m.group, err = f.groupOf(instance, namespaces); err != nil {
			return nil, err
		}
		if hasTurn {
			m.judge(f.Template, status, now)
		} else {
			m.excused = engine.WasFailing(instance, f.Template)
		}
		members = append(members, m)
	}
	return members, nil
}

// hasArrival reports whether an instance that has objects, as one from a backup does, has yet to say which revision it is on.
func (f Fleet) hasArrival() bool {
	return slices.ContainsFunc(f.Instances, func(instance *api.TemplateInstance) bool {
		return len(instance.Status.Conditions) == 0 && instance.DeletionTimestamp == nil && slices.Contains(instance.Finalizers, api.FinalizerInstance)
	})
}

// judge gives a member that has taken its turn its stage.
func (m *member) judge(template *engine.Template, rollout *api.RolloutStatus, now time.Time) {
	status := &m.instance.Status
	taken, failing := status.Turn, failureInTurn(m.instance)
	m.stage, m.shapeKey, m.tested = inFlight, taken.Shape, taken.CountedGeneration != 0
	// New labels must not empty the group of a canary in flight.
	if began := slices.IndexFunc(template.Groups, func(group engine.Group) bool { return group.Name == taken.Group }); began >= 0 {
		m.group = min(m.group, began)
	}
	interrupted := m.instance.Spec.Suspend || template.Holds(m.instance) && status.AppliedRevision != taken.Revision
	switch {
	case taken.Excused:
		if m.excused = true; taken.Reported || interrupted {
			m.stage = arrived
		}
	case failing == nil && m.tested:
		// It has proved the revision, so its prune holds up the others no longer than its turn may last.
		deadline := turn.Deadline(template, status)
		if hasPruned(status) || interrupted || !now.Before(deadline) {
			m.stage = arrived
		} else {
			m.recheckAt = deadline
		}
	case failing == nil:
	case failing.isAccepted(taken, rollout):
		m.stage, m.excused, m.tested = arrived, true, true
	case !engine.ChangedByOwner(m.instance, taken):
		m.fail(failing, now)
	case m.tested || !interrupted:
		m.stage, m.excused, m.spoiled = arrived, true, !m.tested
	}
	m.interrupted = interrupted && m.stage == inFlight
}

func (m *member) fail(failing *failure, now time.Time) {
	m.failure = failing
	if countsAt := failing.since.Add(turn.Grace); now.Before(countsAt) {
		m.recheckAt = countsAt
	} else {
		m.stage, m.tested = failed, true
	}
}

func hasPruned(status *api.InstanceStatus) bool {
	ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady)
	return status.AppliedRevision == status.Turn.Revision || ready != nil && engine.AwaitsDeletion(ready.Reason)
}

// failureInTurn returns nil unless the instance fails on the revision of its turn. What began while it was suspended is not the revision's doing.
func failureInTurn(instance *api.TemplateInstance) (found *failure) {
	taken := instance.Status.Turn
	if !taken.Reported {
		return nil
	}
	condition := engine.FailureOf(instance)
	if condition != nil && !beganInSuspension(instance, condition) {
		found = &failure{reason: condition.Reason, since: condition.LastTransitionTime.Time}
		if taken.StartedAt != nil && found.since.Before(taken.StartedAt.Time) {
			found.since = taken.StartedAt.Time
		}
	}
	switch {
	case !turn.IsOverdue(taken):
	case found == nil:
		found = &failure{reason: api.ReasonHealthTimeout, since: taken.OverdueAt.Time, overdue: true}
	case taken.OverdueAt.Time.Before(found.since):
		found.since = taken.OverdueAt.Time
	}
	return found
}

func beganInSuspension(instance *api.TemplateInstance, failure *metav1.Condition) bool {
	synced := meta.FindStatusCondition(instance.Status.Conditions, api.ConditionSynced)
	return synced != nil && synced.Reason == api.ReasonSuspended && !failure.LastTransitionTime.Before(&synced.LastTransitionTime)
}

// isAccepted reports whether a person has approved a plan that foretold the failure, or has resumed the rollout in spite of it.
func (f *failure) isAccepted(taken *api.Turn, rollout *api.RolloutStatus) bool {
	return f.reason == taken.Foretold || rollout.ResumedAt != nil && f.since.Before(rollout.ResumedAt.Time)
}

func (f Fleet) groupOf(instance *api.TemplateInstance, namespaces map[string]labels.Set) (int, error) {
	for i, group := range f.Template.Groups {
		if group.Invalid {
			return 0, fmt.Errorf("group %q has an invalid selector", group.Name)
		}
		if _, known := namespaces[instance.Namespace]; !known && group.Namespaces != nil {
			found, err := f.Namespaces.NamespaceLabels(instance.Namespace)
			if err != nil {
				return 0, err
			}
			namespaces[instance.Namespace] = found
		}
		if (group.Namespaces == nil || group.Namespaces.Matches(namespaces[instance.Namespace])) &&
			(group.Instances == nil || group.Instances.Matches(labels.Set(instance.Labels))) {
			return i, nil
		}
	}
	return len(f.Template.Groups), nil
}
