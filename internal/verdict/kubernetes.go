package verdict

import (
	"cmp"
	"fmt"
	"slices"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func byKstatus(u *unstructured.Unstructured) Verdict {
	if reportOf(u.Object).stale {
		return ofOlderGeneration()
	}
	result, err := kstatus.Compute(u)
	if err != nil {
		return InProgress("its status has an unusual form, and needs an entry in health.checks")
	}
	if result.Status == kstatus.CurrentStatus {
		return Verdict{}
	}
	verdict := Verdict{State: Progressing, Message: result.Message}
	if len(result.Conditions) > 0 {
		verdict.Reason = result.Conditions[0].Reason
	}
	if result.Status == kstatus.FailedStatus {
		verdict.State, verdict.Failed = Unhealthy, true
	}
	return verdict
}

func ofDeployment(u *unstructured.Unstructured) Verdict {
	if isPaused(u) {
		return paused()
	}
	return withReplicaFailure(byKstatus(u), reportOf(u.Object))
}

// ofReplicaSet also judges a ReplicationController, which has the same status, and which kstatus always finds healthy.
func ofReplicaSet(u *unstructured.Unstructured) Verdict {
	return withReplicaFailure(byPods(u, "availableReplicas"), reportOf(u.Object))
}

// withReplicaFailure says why no Pod can be made, as at a full quota. That is retried, so it is no failure yet.
func withReplicaFailure(judged Verdict, status report) Verdict {
	cause := status.condition("ReplicaFailure")
	if judged.State == Healthy || status.stale || cause.status != isTrue {
		return judged
	}
	if !judged.Failed {
		judged.Reason = ""
	}
	return judged.because(cause)
}

func ofStatefulSet(u *unstructured.Unstructured) Verdict {
	if updatesOnDelete(u) {
		return byPods(u, "readyReplicas")
	}
	judged := byKstatus(u)
	if judged.State == Healthy && number(u.Object, "spec", "minReadySeconds") > 0 {
		return byPods(u, "availableReplicas")
	}
	return judged
}

func ofDaemonSet(u *unstructured.Unstructured) Verdict {
	status := reportOf(u.Object)
	// A new DaemonSet wants no Pod until its controller has counted the nodes.
	isCounted := number(u.Object, "status", "observedGeneration") > 0 && !status.stale
	if !updatesOnDelete(u) || !isCounted {
		return byKstatus(u)
	}
	return byCount("LessReady", number(u.Object, "status", "numberReady"), number(u.Object, "status", "desiredNumberScheduled"))
}

// updatesOnDelete is true for a workload whose Pods get a new version only when someone deletes them.
func updatesOnDelete(u *unstructured.Unstructured) bool {
	return text(u.Object, "spec", "updateStrategy", "type") == "OnDelete"
}

// byPods wants exactly spec.replicas Pods, of whichever version, that all count in a field of the status.
func byPods(u *unstructured.Unstructured, counter string) Verdict {
	if reportOf(u.Object).stale {
		return ofOlderGeneration()
	}
	wanted, isSet := field(u.Object, "spec", "replicas").(int64)
	if !isSet {
		wanted = 1
	}
	if extra := number(u.Object, "status", "replicas") - wanted; extra > 0 {
		return Verdict{State: Progressing, Reason: "ExtraPods", Message: fmt.Sprintf("Pending termination: %d", extra)}
	}
	if short := byCount("LessReady", number(u.Object, "status", "readyReplicas"), wanted); short.State != Healthy {
		return short
	}
	return byCount("LessAvailable", number(u.Object, "status", counter), wanted)
}

func byCount(reason string, have, wanted int64) Verdict {
	if have >= wanted {
		return Verdict{}
	}
	return Verdict{State: Progressing, Reason: reason, Message: fmt.Sprintf("%d of %d Pods", have, wanted)}
}

func ofJob(u *unstructured.Unstructured) Verdict {
	status := reportOf(u.Object)
	switch failed := status.condition("Failed"); {
	case failed.status == isTrue:
		// The message of a podFailurePolicy names only a Pod, a container and an exit code.
		return Verdict{State: Unhealthy, Failed: true, Reason: failed.reason, Message: failed.message}
	case status.condition("Complete").status == isTrue:
		return Verdict{}
	case isPaused(u), field(u.Object, "spec", "parallelism") == int64(0):
		return paused()
	}
	return InProgress("not complete yet")
}

// ofPod does without kstatus, whose answer for a Pod without a node depends on the time of asking.
func ofPod(u *unstructured.Unstructured) Verdict {
	status, phase := reportOf(u.Object), text(u.Object, "status", "phase")
	switch {
	case phase == "Succeeded":
		return Verdict{}
	case phase == "Failed":
		return relaying(Failure(cmp.Or(text(u.Object, "status", "reason"), phase)), text(u.Object, "status", "message"))
	case status.stale || status.condition("Ready").stale:
		return ofOlderGeneration()
	case phase == "Running" && status.condition("Ready").status == isTrue:
		return Verdict{}
	}
	if scheduled := status.condition("PodScheduled"); scheduled.status == isFalse {
		// An autoscaler may still bring a node.
		return InProgress("").because(scheduled)
	}
	judged := InProgress("not ready yet")
	for _, container := range slices.Concat(items(u.Object, "status", "initContainerStatuses"), items(u.Object, "status", "containerStatuses")) {
		switch reason := text(container, "state", "waiting", "reason"); reason {
		case "", "PodInitializing":
		case "CrashLoopBackOff":
			return Verdict{State: Unhealthy, Failed: true, Reason: reason, Message: "the container " + text(container, "name") + " keeps exiting"}
		default:
			judged = relaying(InProgress(reason), text(container, "state", "waiting", "message"))
		}
	}
	return judged
}

func relaying(judged Verdict, message string) Verdict {
	judged.Message, judged.Relayed = message, message != ""
	return judged
}

func ofService(u *unstructured.Unstructured) Verdict {
	if text(u.Object, "spec", "type") == "LoadBalancer" && len(items(u.Object, "status", "loadBalancer", "ingress")) == 0 {
		return InProgress("no load balancer address yet")
	}
	return Verdict{}
}

// ofClaim cannot excuse a claim that waits for its first Pod: one whose class does not exist looks the same.
func ofClaim(u *unstructured.Unstructured) Verdict {
	switch text(u.Object, "status", "phase") {
	case "Bound":
		return Verdict{}
	case "Lost":
		return Failure("Lost")
	}
	return Verdict{State: Progressing, Reason: "Pending", AwaitsConsumer: true}
}

func ofAPIService(u *unstructured.Unstructured) Verdict {
	status := reportOf(u.Object)
	if status.blank {
		return NoStatusYet()
	}
	return status.byConditions()
}
