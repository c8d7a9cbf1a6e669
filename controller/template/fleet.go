package template

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/rollout"
	"github.com/templet-io/templet/engine"
)

// restFactor keeps the looks at a large fleet to a twentieth of one worker's time.
const restFactor = 20

// countingRest is the least rest of a Template without a rollout, whose counts are stored only once a second.
const countingRest = 250 * time.Millisecond

// followFleet counts the instances, and moves the rollout on.
func (v *validation) followFleet() {
	if !v.kind.AllKnown {
		// A rollout would end without the instances that are not known.
		return
	}
	start := time.Now()
	fleet := rollout.Fleet{Template: v.template, Instances: v.config.Users(v.key), Namespaces: ownapi.Namespaces{Subscription: v.state.inputs}}
	fleet.Invalid, fleet.Restored = v.conditions.Get(api.ConditionValid).Status == metav1.ConditionFalse || v.kindRefusesRevision(), v.hadFinalizer
	v.status.Revision, v.status.Instances = v.template.Revision, count(v.template, fleet.Instances)
	v.status.FormerNames, v.status.Defaults = countFormerNames(v.template, fleet.Instances), v.template.DefaultsInUse(fleet.Instances)
	if v.template.Spec.API != nil && len(v.status.Defaults) < len(v.template.Status.Defaults) {
		// The CRD still accepts a default that has just gone out of use.
		v.next.NotAfter(time.Second)
	}
	status, next := v.config.Rollouts.Sync(v.ctx, fleet)
	v.status.Rollout = status
	v.next.Merge(next)
	rest := restFactor * time.Since(start)
	if status == nil {
		rest = max(rest, countingRest)
	}
	v.state.restUntil.Store(new(time.Now().Add(min(rest, time.Second))))
}

func count(template *engine.Template, instances []*api.TemplateInstance) *api.InstanceCounts {
	counts := &api.InstanceCounts{}
	add := func(count *int32, holds bool) {
		if holds {
			*count++
		}
	}
	for _, instance := range instances {
		if status := &instance.Status; rollout.IsUser(instance, template) {
			counts.Total++
			add(&counts.Updated, status.AppliedRevision == template.Revision)
			add(&counts.Ready, meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady))
			add(&counts.Healthy, meta.IsStatusConditionTrue(status.Conditions, api.ConditionHealthy))
			add(&counts.Failed, meta.IsStatusConditionFalse(status.Conditions, api.ConditionReady))
		}
	}
	return counts
}

// reportRollout tells kstatus, and so Flux, of progress and failure. Ready keeps meaning that the Template can be used.
func (v *validation) reportRollout() {
	status, invalid := v.status.Rollout, v.conditions.Get(api.ConditionReady).Status == metav1.ConditionFalse
	stopped := status != nil && rollout.HasStopped(status)
	if stopped && !invalid {
		v.conditions.Pass(api.ConditionStalled, status.Phase, status.Message)
	} else {
		v.conditions.StallIfFailed()
	}
	underWay := status != nil && !stopped && status.Phase != api.PhaseComplete
	if underWay && !invalid {
		v.conditions.Pass(api.ConditionReconciling, status.Phase, status.Message)
	} else {
		v.conditions.Remove(api.ConditionReconciling)
	}
	switch {
	case status == nil:
		v.conditions.Remove(api.ConditionRolledOut)
	case stopped:
		v.conditions.Fail(api.ConditionRolledOut, status.Phase, status.Message)
	case underWay:
		v.conditions.Set(api.ConditionRolledOut, metav1.ConditionUnknown, status.Phase, status.Message)
	default:
		v.conditions.Pass(api.ConditionRolledOut, status.Phase, status.Message)
	}
}

// afterRolloutStored acts on a new phase, which only counts once it is stored.
func (v *validation) afterRolloutStored() {
	was, is := v.template.Status.Rollout, v.status.Rollout
	if is == nil {
		v.config.Rollouts.Forget(v.key)
		return
	}
	// Turns are offered, and revisions removed, by what is stored.
	v.next.NotAfter(0)
	if v.template.AwaitsFirstStatus() {
		v.config.WakeUsers(v.key)
	}
	if was == nil || was.Phase == is.Phase && was.Revision == is.Revision && (is.Phase != api.PhaseAwaitingApproval || was.Message == is.Message) {
		return
	}
	if is.StableRevision != was.StableRevision || engine.GoesBack(is) != engine.GoesBack(was) {
		v.config.WakeUsers(v.key)
	}
	if is.Phase == api.PhaseAwaitingApproval || is.Phase == api.PhaseProgressing || is.Phase == api.PhaseComplete {
		message := strings.TrimSuffix("Revision "+is.Revision+": "+is.Message, ": ")
		v.config.Events.Announce(v.template, corev1.EventTypeNormal, is.Phase, message)
	}
}
