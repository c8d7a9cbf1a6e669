// Package verdict judges the health of one object: by the rules for Kubernetes' own kinds, by
// the table of checks for widely used ones, by its conditions, or by a Template's check.
package verdict

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
)

// State is how an object is doing.
type State uint8

// The states.
const (
	Healthy State = iota
	Progressing
	Unhealthy
)

// Verdict is the health of an object. The zero value is healthy.
type Verdict struct {
	State State
	// Reason is a short word or phrase. Message may hold whatever the object's controller wrote.
	Reason, Message string
	// Failed is set on an unhealthy object that reports a failure. One that is missing, or cannot be judged, has not failed.
	Failed bool
	// Paused is set on an object that counts as healthy because someone has stopped it on purpose.
	Paused bool
	// NoStatus is set on an object that is healthy only for want of a status.
	NoStatus bool
	// AwaitsConsumer is set on a pending claim, which may not bind until a later step's Pod uses it.
	AwaitsConsumer bool
	// Relayed is set when Message is the object's own text, which can quote its spec or a webhook's answer.
	Relayed bool
}

// InProgress returns a Verdict that is Progressing.
func InProgress(reason string) Verdict { return Verdict{State: Progressing, Reason: reason} }

// Failure returns the Verdict on an object that has failed.
func Failure(reason string) Verdict { return Verdict{State: Unhealthy, Failed: true, Reason: reason} }

// NoStatusYet is the Verdict on an object whose controller has yet to answer.
func NoStatusYet() Verdict { return InProgress("no status yet") }

func ofOlderGeneration() Verdict { return InProgress("its status is from an older generation") }

// Of judges an object by the built-in rules. It leaves u as it is.
func Of(u *unstructured.Unstructured) Verdict {
	kind := u.GroupVersionKind().GroupKind()
	if u.GetDeletionTimestamp() != nil {
		return InProgress("being deleted")
	}
	switch kind.Group + "/" + kind.Kind {
	case "/ConfigMap", "/Secret", "batch/CronJob":
		return Verdict{}
	case "/Pod":
		return ofPod(u)
	case "/Service":
		return ofService(u)
	case "/PersistentVolumeClaim":
		return ofClaim(u)
	case "/ReplicationController", "apps/ReplicaSet":
		return ofReplicaSet(u)
	case "apps/Deployment":
		return ofDeployment(u)
	case "apps/StatefulSet":
		return ofStatefulSet(u)
	case "apps/DaemonSet":
		return ofDaemonSet(u)
	case "batch/Job":
		return ofJob(u)
	case "apiextensions.k8s.io/CustomResourceDefinition":
		return byKstatus(u)
	case "apiregistration.k8s.io/APIService":
		return ofAPIService(u)
	}
	if api.IsInstance(u.Object) {
		return ofInstance(u)
	}
	if isPaused(u) {
		return paused()
	}
	if check := builtInCheck(kind, u.Object); check != nil {
		return check.Judge(u.Object)
	}
	status := reportOf(u.Object)
	if judged, standsStill := byStandstill(u, status); standsStill {
		return judged
	}
	return status.byConditions()
}

func ofInstance(u *unstructured.Unstructured) Verdict {
	status := reportOf(u.Object)
	ready := status.condition(api.ConditionReady)
	if status.stale || ready.stale {
		return ofOlderGeneration()
	}
	// A child that was suspended after an apply goes on reporting how its objects are, so that opens no gate.
	if neverApplied := ready.status == isUnknown && ready.reason == api.ReasonSuspended; neverApplied {
		return paused()
	}
	both := []condition{ready}
	// An older release wrote no Healthy. Waiting for it would make every parent flicker in an upgrade.
	if healthy := status.condition(api.ConditionHealthy); healthy.name != "" {
		both = append(both, healthy)
	}
	for _, one := range both {
		if one.status == isFalse {
			// A child that is still Ready has only timed out, or misses an object.
			failed := one.name == api.ConditionReady && !AwaitsDeletion(one.reason)
			return Verdict{State: Unhealthy, Failed: failed, Reason: one.reason, Message: one.message}
		}
	}
	for _, one := range both {
		if one.status != isTrue {
			// Its message would carry each step of the child's progress into the parent's status.
			return InProgress(cmp.Or(one.reason, api.ReasonProgressing))
		}
	}
	return Verdict{}
}

// AwaitsDeletion reports whether a reason of an instance's Ready=False is only about objects that are to go.
func AwaitsDeletion(reason string) bool {
	return reason == api.ReasonPruneHeld || reason == api.ReasonDeletionBlocked
}
