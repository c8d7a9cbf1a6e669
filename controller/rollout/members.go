package rollout

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// failureGrace is how long a failure must last to count. One that a retry cures must not stop a fleet.
const failureGrace = 3 * time.Second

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
	// excused is set when it was failing before, or its owner has changed it. Its failure then says nothing about the revision.
	excused bool
	// failure is set while it fails on the new revision, also before that counts.
	failure *metav1.Condition
	// excusedAt is when the rollout stops waiting for one that its owner has changed, since each edit restarts its timeout.
	excusedAt time.Time
}

// IsUser reports whether an instance counts as one of a Template's.
func IsUser(instance *api.TemplateInstance, template *engine.Template) bool {
	status := &instance.Status
	return template.IsResolvedIn(status) && !meta.IsStatusConditionFalse(status.Conditions, api.ConditionTargetNamespaceAllowed)
}

// members leaves out the instances that are frozen, suspended, being deleted or not yet seen.
func (f Fleet) members(now time.Time) (members []member, err error) {
	namespaces := map[string]labels.Set{}
	for _, instance := range f.Instances {
		if !IsUser(instance, f.Template) || instance.DeletionTimestamp != nil || f.Template.Holds(instance) {
			continue
		}
		m := member{key: object.KeyOf(instance), instance: instance}
		if m.group, err = f.groupOf(instance, namespaces); err != nil {
			return nil, err
		}
		if turn := f.Template.OpenTurn(&instance.Status); turn != nil && turn.Revision == f.Template.Revision {
			m.judge(turn, now, timeAllowed(f.Template, instance))
		} else {
			m.excused = engine.WasFailing(instance, f.Template)
		}
		members = append(members, m)
	}
	return members, nil
}

func timeAllowed(template *engine.Template, instance *api.TemplateInstance) time.Duration {
	return plan.Timeout(&instance.Status) + ptr.Deref(template.Spec.Rollout.MinHealthy, metav1.Duration{}).Duration
}

func (m *member) judge(turn *api.Turn, now time.Time, allowed time.Duration) {
	status := &m.instance.Status
	m.stage, m.shapeKey, m.excused = inFlight, turn.Shape, turn.Excused
	if !m.excused && engine.ChangedByOwner(m.instance, turn) {
		m.excusedAt = ptr.Deref(turn.StartedAt, metav1.Time{}).Add(allowed)
		m.excused = engine.FailureOf(m.instance) != nil || !now.Before(m.excusedAt)
	}
	if !turn.Reported {
		return
	}
	if !m.excused {
		m.failure = engine.FailureOf(m.instance)
	}
	ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady)
	applied := status.AppliedRevision == turn.Revision || ready != nil && engine.AwaitsDeletion(ready.Reason)
	switch {
	case m.failure != nil && !now.Before(m.failsAt()):
		m.stage = failed
	case m.failure != nil:
	case m.excused, turn.CountedGeneration != 0 && applied:
		m.stage = arrived
	}
}

func (m member) failsAt() time.Time { return m.failure.LastTransitionTime.Add(failureGrace) }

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
