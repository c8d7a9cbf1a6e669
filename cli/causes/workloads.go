package causes

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	extensionsv1beta1 "k8s.io/api/extensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// These are the words of Kubernetes' controllers, which k8s.io/api does not export.
const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	failedCreate       = "FailedCreate"
)

// selectorOf gives "" for what is no workload.
func selectorOf(u *unstructured.Unstructured) string {
	switch kindOf(u) {
	case replicationControllers:
		return labels.Set(decode[corev1.ReplicationController](u).Spec.Selector).String()
	case replicaSets, deployments, statefulSets, daemonSets, jobs:
		// They all have their selector in the same place.
		if selector, err := metav1.LabelSelectorAsSelector(decode[appsv1.ReplicaSet](u).Spec.Selector); err == nil {
			return selector.String()
		}
	}
	return ""
}

func (s *search) ofWorkload(u *unstructured.Unstructured) []finding {
	self := about(u.GetKind(), u)
	if kindOf(u) == deployments {
		return append(s.ofRevisions(s.owned(replicaSets, u)), s.warnings(self, u, anyEvent)...)
	}
	owned := s.owned(pods, u)
	found := s.ofPods(u, owned)
	if kindOf(u) == statefulSets {
		found = append(found, s.ofClaimTemplates(decode[appsv1.StatefulSet](u))...)
	}
	return append(found, s.warnings(self, u, func(event *corev1.Event) bool {
		isLater := func(pod *unstructured.Unstructured) bool { return pod.GetCreationTimestamp().After(lastSeen(event)) }
		// A Pod that came later shows that the refusal is over.
		return event.Reason != failedCreate || !slices.ContainsFunc(owned, isLater)
	})...)
}

// ofRevisions looks at a Deployment's older ReplicaSets only if nothing is wrong with its newest.
func (s *search) ofRevisions(sets []*unstructured.Unstructured) []finding {
	if len(sets) == 0 {
		return nil
	}
	revision := func(set *unstructured.Unstructured) int {
		number, _ := strconv.Atoi(set.GetAnnotations()[revisionAnnotation])
		return number
	}
	newest := slices.MaxFunc(sets, func(a, b *unstructured.Unstructured) int { return cmp.Compare(revision(a), revision(b)) })
	if found := s.visit(newest); len(found) > 0 {
		return found
	}
	return ofOlderRevision(s.visitAll(sets))
}

func ofOlderRevision(found []finding) []finding {
	for i := range found {
		found[i].olderRevision = found[i].kind != claims.Kind
	}
	return found
}

// ofReplicaSet needs no Event, since a condition says for how long Pods are refused.
func (s *search) ofReplicaSet(u *unstructured.Unstructured) (found []finding) {
	for _, condition := range decode[appsv1.ReplicaSet](u).Status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue {
			found = append(found, about(u.GetKind(), u).quoting(condition.Reason, condition.Message))
		}
	}
	return append(found, s.ofPods(u, s.owned(pods, u))...)
}

// ofPods prefers the Pods that are meant to run. The others can still hold a workload up, as
// a broken Pod of the last revision does a StatefulSet, or one that does not finish terminating.
func (s *search) ofPods(owner *unstructured.Unstructured, owned []*unstructured.Unstructured) []finding {
	var current, older, ended []*unstructured.Unstructured
	label, revision := currentRevision(owner)
	for _, pod := range owned {
		phase, _, _ := unstructured.NestedString(pod.Object, "status", "phase")
		switch isReplaced := phase == string(corev1.PodFailed) && kindOf(owner) != jobs; {
		case isReplaced || pod.GetDeletionTimestamp() != nil:
			ended = append(ended, pod)
		case revision != "" && pod.GetLabels()[label] != revision:
			older = append(older, pod)
		default:
			current = append(current, pod)
		}
	}
	if found := s.visitAll(current); len(found) > 0 {
		return found
	}
	if found := s.visitAll(older); len(found) > 0 {
		return ofOlderRevision(found)
	}
	// An evicted Pod stays for days after its ReplicaSet has replaced it.
	if s.works(owner) {
		ended = slices.DeleteFunc(ended, func(pod *unstructured.Unstructured) bool { return pod.GetDeletionTimestamp() == nil })
	}
	return s.visitAll(ended)
}

// currentRevision returns the label that a workload's newest Pods have, if it has revisions.
func currentRevision(u *unstructured.Unstructured) (label, value string) {
	switch kindOf(u) {
	case statefulSets:
		return appsv1.StatefulSetRevisionLabel, decode[appsv1.StatefulSet](u).Status.UpdateRevision
	case daemonSets:
		return extensionsv1beta1.DaemonSetTemplateGenerationKey, u.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
	}
	return "", ""
}
