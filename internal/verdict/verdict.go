// Package verdict judges the health of one object by the built-in rules: those
// of kstatus, with its known wrong answers put right.
package verdict

import (
	"cmp"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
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
	// NoStatus is set on an object that is healthy only for want of a status.
	NoStatus bool
	// AwaitsConsumer is set on a pending claim, which may not bind until a later step's Pod uses it.
	AwaitsConsumer bool
}

// InProgress returns a Verdict that is Progressing.
func InProgress(reason string) Verdict { return Verdict{State: Progressing, Reason: reason} }

// Failure returns the Verdict on an object that has failed.
func Failure(reason string) Verdict { return Verdict{State: Unhealthy, Failed: true, Reason: reason} }

// OfOlderGeneration is the Verdict on a status that describes an earlier spec.
func OfOlderGeneration() Verdict { return InProgress("its status is from an older generation") }

// Of judges an object.
func Of(u *unstructured.Unstructured) Verdict {
	kind := u.GroupVersionKind()
	switch {
	case u.GetDeletionTimestamp() != nil:
		return InProgress("being deleted")
	case kind.Group == "" && (kind.Kind == "ConfigMap" || kind.Kind == "Secret"):
		return Verdict{}
	case IsStale(u.Object) || isOlder(condition(u, api.ConditionReady), u.Object):
		return OfOlderGeneration()
	}
	switch kind.Group + "/" + kind.Kind {
	case "batch/Job":
		return ofJob(u)
	case api.Group + "/" + api.KindInstance:
		return ofInstance(u)
	case "/Pod":
		if text(u.Object, "status", "phase") == "Failed" {
			return Failure(cmp.Or(text(u.Object, "status", "reason"), "Failed"))
		}
	case "/Service":
		addresses, _, _ := unstructured.NestedSlice(u.Object, "status", "loadBalancer", "ingress")
		if text(u.Object, "spec", "type") == "LoadBalancer" && len(addresses) == 0 {
			return InProgress("no load balancer address yet")
		}
	case "/PersistentVolumeClaim":
		if text(u.Object, "status", "phase") == "Pending" {
			return Verdict{State: Progressing, Reason: "Pending", AwaitsConsumer: true}
		}
	}
	return byKstatus(u)
}

// IsStale reports whether an object's status.observedGeneration is behind its generation.
func IsStale(content map[string]any) bool {
	status, _ := content["status"].(map[string]any)
	return isOlder(status, content)
}

func isOlder(observer, content map[string]any) bool {
	observed, says := observer["observedGeneration"].(int64)
	generation, _, _ := unstructured.NestedInt64(content, "metadata", "generation")
	return says && observed < generation
}

func byKstatus(u *unstructured.Unstructured) Verdict {
	result, err := status.Compute(u)
	if err != nil {
		return InProgress("its status has an unusual form, and needs an entry in health.checks")
	}
	if result.Status == status.CurrentStatus {
		content, _ := u.Object["status"].(map[string]any)
		return Verdict{NoStatus: len(content) == 0}
	}
	verdict := Verdict{State: Progressing, Message: result.Message}
	if len(result.Conditions) > 0 {
		verdict.Reason = result.Conditions[0].Reason
	}
	if result.Status == status.FailedStatus {
		// kstatus gives up on a Pod after 15 s without a node, which an autoscaler may still bring.
		verdict.State, verdict.Failed = Unhealthy, verdict.Reason != "PodUnschedulable"
	}
	return verdict
}

func ofJob(u *unstructured.Unstructured) Verdict {
	if failure := condition(u, "Failed"); failure["status"] == "True" {
		return unhealthyBy(failure, true)
	}
	if condition(u, "Complete")["status"] == "True" {
		return Verdict{}
	}
	return InProgress("not complete yet")
}

func ofInstance(u *unstructured.Unstructured) Verdict {
	both := []map[string]any{condition(u, api.ConditionReady), condition(u, api.ConditionHealthy)}
	if both[1] == nil {
		// An older release wrote no Healthy. Waiting for it would make every parent flicker in an upgrade.
		both = both[:1]
	}
	for _, one := range both {
		if one["status"] == "False" {
			// A child that is still Ready has only timed out, or misses an object.
			return unhealthyBy(one, one["type"] == api.ConditionReady && !AwaitsDeletion(text(one, "reason")))
		}
	}
	for _, one := range both {
		if one["status"] != "True" {
			// Its message would carry each step of the child's progress into the parent's status.
			return InProgress(cmp.Or(text(one, "reason"), api.ReasonProgressing))
		}
	}
	return Verdict{}
}

// AwaitsDeletion reports whether a reason of an instance's Ready=False is only about objects that are to go.
func AwaitsDeletion(reason string) bool {
	return reason == api.ReasonPruneHeld || reason == api.ReasonDeletionBlocked
}

func unhealthyBy(condition map[string]any, failed bool) Verdict {
	return Verdict{State: Unhealthy, Failed: failed, Reason: text(condition, "reason"), Message: text(condition, "message")}
}

// condition returns one of an object's conditions, or nil.
func condition(u *unstructured.Unstructured, conditionType string) map[string]any {
	found, _, _ := unstructured.NestedFieldNoCopy(u.Object, "status", "conditions")
	conditions, _ := found.([]any)
	for _, item := range conditions {
		if one, _ := item.(map[string]any); one["type"] == conditionType {
			return one
		}
	}
	return nil
}

func text(content map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(content, path...)
	return value
}
