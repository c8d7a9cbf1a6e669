package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// k8s.io/api does not export the kubelet's reasons.
var (
	// onItsWay are the reasons of a container that only waits for its Pod to be set up.
	onItsWay = []string{"", "ContainerCreating", "PodInitializing"}
	// ofSetUp are those of the Events that are over once the kubelet has got to a container.
	ofSetUp = []string{
		"FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedCreatePodSandBox", "FailedCreatePodContainer", "NetworkNotReady", "FailedPrepareDynamicResources",
	}
	// ofState are those of the Events that a container's state repeats.
	ofState = []string{"Failed", "BackOff", "InspectFailed", "ErrImageNeverPull"}
)

func (s *search) ofPod(pod *corev1.Pod) []finding {
	self := about(pods.Kind, pod)
	for _, address := range pod.Status.PodIPs {
		self.particulars = append(self.particulars, address.IP)
	}
	ready, scheduled := conditionOf(pod, corev1.PodReady), conditionOf(pod, corev1.PodScheduled)
	works := pod.Status.Phase == corev1.PodSucceeded || ready.Status == corev1.ConditionTrue
	switch {
	case works && pod.UID != s.subject.GetUID():
		return nil
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		// It was evicted, refused by its node or out of time, and its containers were only killed.
		return []finding{self.quoting(pod.Status.Reason, pod.Status.Message)}
	case scheduled.Status == corev1.ConditionFalse:
		return append([]finding{self.quoting(scheduled.Reason, scheduled.Message)}, s.ofVolumes(pod)...)
	}
	found := s.ofContainers(self, pod)
	isSetUp := slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), wasTried)
	isScheduled := pod.Spec.NodeName != "" || scheduled.Status == corev1.ConditionTrue
	found = append(found, s.warnings(self, pod, func(event *corev1.Event) bool {
		isOver := isSetUp && slices.Contains(ofSetUp, event.Reason) || isScheduled && event.Reason == "FailedScheduling"
		return event.InvolvedObject.FieldPath == "" && !isOver
	})...)
	if !isSetUp {
		found = append(found, s.ofVolumes(pod)...)
	}
	switch {
	case len(found) > 0 || works:
		return found
	case pod.Status.Phase == corev1.PodFailed:
		return []finding{self.quoting(string(corev1.PodFailed), pod.Status.Message)}
	case isSetUp:
		return []finding{self.waiting("", "").quoting(cmp.Or(ready.Reason, "NotReady"), ready.Message)}
	case isScheduled:
		return []finding{self.waiting("ContainerCreating", "its node has not started it yet")}
	}
	return []finding{self.waiting("Pending", "it has no node yet")}
}

func conditionOf(pod *corev1.Pod, wanted corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == wanted {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func wasTried(status corev1.ContainerStatus) bool {
	state := status.State
	return state.Running != nil || state.Terminated != nil || state.Waiting != nil && !slices.Contains(onItsWay, state.Waiting.Reason)
}

// container is a container's status, with what its Pod says of it.
type container struct {
	corev1.ContainerStatus
	// path is how an Event names it.
	path string
	// mayEnd is set for one that is meant to run to its end.
	mayEnd bool
}

func (s *search) ofContainers(self finding, pod *corev1.Pod) (found []finding) {
	for _, status := range pod.Status.InitContainerStatuses {
		isSidecar := slices.ContainsFunc(pod.Spec.InitContainers, func(spec corev1.Container) bool {
			return spec.Name == status.Name && ptr.Deref(spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
		})
		// The kubelet kills a sidecar when its Pod ends.
		if !isSidecar || pod.Status.Phase != corev1.PodFailed {
			self.container = "init container " + status.Name
			found = append(found, s.ofContainer(self, pod, container{status, "spec.initContainers{" + status.Name + "}", !isSidecar})...)
		}
	}
	for _, status := range pod.Status.ContainerStatuses {
		self.container = "container " + status.Name
		found = append(found, s.ofContainer(self, pod, container{status, "spec.containers{" + status.Name + "}", pod.Spec.RestartPolicy != corev1.RestartPolicyAlways})...)
	}
	return found
}

func (s *search) ofContainer(self finding, pod *corev1.Pod, c container) (found []finding) {
	waiting, ended, last := c.State.Waiting, c.State.Terminated, c.LastTerminationState.Terminated
	switch {
	case c.Ready, !wasTried(c.ContainerStatus), ended != nil && ended.ExitCode == 0 && c.mayEnd:
		return nil
	case ended != nil:
		self.text = fmt.Sprintf("exit code %d", ended.ExitCode)
		found = append(found, self.quoting(cmp.Or(ended.Reason, "Error"), ended.Message))
	case waiting != nil && waiting.Reason == "CrashLoopBackOff" && last != nil:
		found = append(found, afterExit(self, waiting.Reason, last))
	case waiting != nil:
		found = append(found, self.quoting(waiting.Reason, s.whyWaiting(pod, c)))
	case last != nil:
		found = append(found, afterExit(self, "Restarted", last))
	}
	found = append(found, s.warnings(self, pod, func(event *corev1.Event) bool {
		// Readiness is about the run at hand, while the other probes have ended the earlier ones.
		isOver := probeOf(event) == "Readiness" && (c.State.Running == nil || lastSeen(event).Before(c.State.Running.StartedAt.Time))
		return event.InvolvedObject.FieldPath == c.path && !slices.Contains(ofState, event.Reason) && !isOver
	})...)
	if len(found) == 0 {
		return []finding{self.waiting("Running", "it is not ready or done yet")}
	}
	return found
}

func afterExit(self finding, reason string, last *corev1.ContainerStateTerminated) finding {
	self.text = fmt.Sprintf("last ended with %s, exit code %d", cmp.Or(last.Reason, "Error"), last.ExitCode)
	return self.quoting(reason, last.Message)
}

// whyWaiting prefers the failed pull to the back-off, of which an older kubelet says only that it goes on.
func (s *search) whyWaiting(pod *corev1.Pod, c container) string {
	if c.State.Waiting.Reason == "ImagePullBackOff" {
		for _, event := range s.eventsOf(pod) {
			if event.InvolvedObject.FieldPath == c.path && strings.HasPrefix(event.Message, "Failed to pull image") {
				return event.Message
			}
		}
	}
	return c.State.Waiting.Message
}
