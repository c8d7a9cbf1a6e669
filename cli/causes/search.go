package causes

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/verdict"
)

var (
	pods                   = object.Ref{APIVersion: "v1", Kind: "Pod"}
	claims                 = object.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim"}
	replicationControllers = object.Ref{APIVersion: "v1", Kind: "ReplicationController"}
	replicaSets            = object.Ref{APIVersion: "apps/v1", Kind: "ReplicaSet"}
	deployments            = object.Ref{APIVersion: "apps/v1", Kind: "Deployment"}
	statefulSets           = object.Ref{APIVersion: "apps/v1", Kind: "StatefulSet"}
	daemonSets             = object.Ref{APIVersion: "apps/v1", Kind: "DaemonSet"}
	jobs                   = object.Ref{APIVersion: "batch/v1", Kind: "Job"}
)

func kindOf(u *unstructured.Unstructured) object.Ref {
	return object.Ref{APIVersion: u.GetAPIVersion(), Kind: u.GetKind()}
}

// search goes down from one subject, by the UIDs in ownerReferences.
type search struct {
	*Finder
	subject   *unstructured.Unstructured
	namespace string
	// selector only makes the lists of a workload's Pods shorter. Labels prove nothing.
	selector string
	// Several Pods may mount one claim, and owners may form a cycle.
	visited       map[types.UID]bool
	missingClaims map[string]bool
}

func (f *Finder) newSearch(subject Subject) *search {
	u := subject.Object
	return &search{
		Finder: f, subject: u, namespace: cmp.Or(u.GetNamespace(), subject.Namespace), selector: selectorOf(u),
		visited: map[types.UID]bool{}, missingClaims: map[string]bool{},
	}
}

func (s *search) all(kind object.Ref) *listing {
	q := query{kind: kind}
	if q.kind.Namespace = s.namespace; kind == pods || kind == replicaSets {
		q.labels = s.selector
	}
	return s.list(q)
}

func (s *search) owned(kind object.Ref, owner *unstructured.Unstructured) []*unstructured.Unstructured {
	return s.all(kind).byOwner[owner.GetUID()]
}

func (s *search) visit(u *unstructured.Unstructured) []finding {
	if s.visited[u.GetUID()] {
		return nil
	}
	s.visited[u.GetUID()] = true
	if u.GetDeletionTimestamp() != nil {
		return s.ofTerminating(u)
	}
	switch kind := kindOf(u); kind {
	case pods:
		return s.ofPod(decode[corev1.Pod](u))
	case claims:
		return s.ofClaim(decode[corev1.PersistentVolumeClaim](u))
	case replicaSets, replicationControllers:
		return s.ofReplicaSet(u)
	case deployments, statefulSets, daemonSets, jobs:
		if s.works(u) {
			return nil
		}
		return s.ofWorkload(u)
	}
	return s.ofOther(u)
}

func (s *search) visitAll(objects []*unstructured.Unstructured) (found []finding) {
	for _, u := range objects {
		found = append(found, s.visit(u)...)
	}
	return found
}

// works is false for the subject, which a Template's check may have judged.
func (s *search) works(u *unstructured.Unstructured) bool {
	return u != s.subject && verdict.Of(u).State == verdict.Healthy
}

func (s *search) ofTerminating(u *unstructured.Unstructured) []finding {
	self := about(u.GetKind(), u)
	held := self.waiting("Terminating", "")
	if finalizers := u.GetFinalizers(); len(finalizers) > 0 {
		held = self.saying("Terminating", "waits for the finalizers "+strings.Join(finalizers, ", "))
	}
	sinceDeletion := func(event *corev1.Event) bool { return !lastSeen(event).Before(u.GetDeletionTimestamp().Time) }
	return append([]finding{held}, s.warnings(self, u, sinceDeletion)...)
}

func (s *search) ofOther(u *unstructured.Unstructured) (found []finding) {
	if kindOf(u).ID().IsCustom() {
		for _, kind := range s.kindsBelowSubject() {
			found = append(found, s.visitAll(s.owned(kind, u))...)
		}
	}
	if s.works(u) {
		return found
	}
	return append(found, s.warnings(about(u.GetKind(), u), u, anyEvent)...)
}

// kindsBelowSubject returns the kinds in which a custom resource may have its Pods and claims. An operator may put kinds of its own
// in between, and an owner does not list what it owns. So those are found from below: they own something that is not healthy.
func (s *search) kindsBelowSubject() []object.Ref {
	key := kindOf(s.subject)
	key.Namespace = s.namespace
	if known := s.kindsBelow[key]; known != nil {
		return known
	}
	kinds := []object.Ref{pods, claims, replicaSets, deployments, statefulSets, daemonSets, jobs}
	for i := 0; i < len(kinds); i++ {
		for _, u := range s.all(kinds[i]).items {
			if owners := s.customOwners(u); len(owners) > 0 && (kinds[i].ID().IsCustom() || !s.works(u)) {
				for _, owner := range owners {
					kinds = appendNew(kinds, owner)
				}
			}
		}
	}
	s.kindsBelow[key] = kinds
	return kinds
}

// customOwners returns the custom kinds of an object's owners, apart from the subject's.
func (s *search) customOwners(u *unstructured.Unstructured) (kinds []object.Ref) {
	for _, owner := range u.GetOwnerReferences() {
		kinds = append(kinds, object.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind})
	}
	return slices.DeleteFunc(kinds, func(kind object.Ref) bool { return !kind.ID().IsCustom() || kind.ID() == kindOf(s.subject).ID() })
}
