package verdict

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

func paused() Verdict { return Verdict{Paused: true, Reason: "paused"} }

// isPaused knows the ways to pause that many kinds share. A paused object's controller
// may not look at it at all, so its status says nothing.
func isPaused(u *unstructured.Unstructured) bool {
	isSet := func(name string) bool { return field(u.Object, "spec", name) == true }
	if isSet("paused") || isSet("suspended") || isSet("suspend") && !isQueued(u) {
		return true
	}
	// A composite resource has this annotation in a group of its author's choosing.
	return text(u.Object, "metadata", "annotations", "crossplane.io/paused") == "true"
}

// isQueued is true for what Kueue suspends while it is in the queue, and starts by itself.
func isQueued(u *unstructured.Unstructured) bool {
	return text(u.Object, "metadata", "labels", "kueue.x-k8s.io/queue-name") != ""
}

// byStandstill judges an object that stands still although isPaused has found no switch that says so.
func byStandstill(u *unstructured.Unstructured, status report) (_ Verdict, standsStill bool) {
	suspended, halted := status.condition("Suspended"), status.condition("Paused")
	if isQueued(u) && (suspended.holds(isTrue) || field(u.Object, "spec", "suspend") == true) {
		return InProgress("in Kueue's queue"), true
	}
	// A condition that names no generation may be from before the switch was turned off.
	lagsBehind := func(one condition, name string) bool {
		return one.holds(isTrue) && !one.stamped && field(u.Object, "spec", name) == false
	}
	if lagsBehind(suspended, "suspend") || lagsBehind(suspended, "suspended") || lagsBehind(halted, "paused") {
		return InProgress("not resumed yet"), true
	}
	return paused(), suspended.holds(isTrue) || halted.holds(isTrue) || status.condition("ReconciliationPaused").holds(isTrue)
}
