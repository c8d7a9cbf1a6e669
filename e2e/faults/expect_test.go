package faults

import (
	"maps"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// get gives nil for an object that is missing or terminating. It reads the kinds that are not in a snapshot.
func (a *audit) get(at id) *unstructured.Unstructured {
	live := a.live[at]
	if _, listed := resources[at.kind]; !listed {
		if _, known := a.fetched[at]; !known {
			got, err := a.client(at).Get(a.t.Context(), at.name, metav1.GetOptions{})
			if a.fetched[at] = got; cluster.IgnoreNotFound(err) != nil {
				a.unreadable = err
			}
		}
		live = a.fetched[at]
	}
	if live == nil || live.GetDeletionTimestamp() != nil {
		return nil
	}
	return live
}

// expect reports an object that is missing. One that nothing expects is a leftover.
func (a *audit) expect(at id) *unstructured.Unstructured {
	a.expected[at] = true
	live := a.get(at)
	if live == nil {
		a.report(at, "is missing")
	}
	return live
}

func (a *audit) expectMarks(at, owner id) *unstructured.Unstructured {
	live, instance := a.expect(at), a.live[owner]
	if live != nil && (instance == nil || live.GetLabels()[api.LabelInstanceUID] != string(instance.GetUID()) ||
		live.GetAnnotations()[api.AnnotationInstanceRef] != owner.namespace+"/"+owner.name) {
		a.report(at, "lacks the marks of %s", owner)
	}
	return live
}

func (a *audit) expectChild(at, owner id, want map[string]string) {
	if live := a.expectMarks(at, owner); live != nil && !maps.Equal(renderedFields(live), want) {
		a.report(at, "holds %v, want %v", renderedFields(live), want)
	}
}

func (a *audit) expectTemplate(at id) *api.Template {
	live := typed[api.Template](a, at)
	if live != nil && (live.Status.Phase != api.PhaseValid || live.Status.ObservedGeneration != live.Generation) {
		a.report(at, "at generation %d has status %+v", live.Generation, live.Status)
	}
	return live
}

func (a *audit) expectInstance(at id, phase string) *api.TemplateInstance {
	live := typed[api.TemplateInstance](a, at)
	if live != nil && (live.Status.Phase != phase || live.Status.ObservedGeneration != live.Generation) {
		a.report(at, "is %q at generation %d of %d, want %q: %+v", live.Status.Phase, live.Status.ObservedGeneration, live.Generation, phase,
			meta.FindStatusCondition(live.Status.Conditions, api.ConditionReady))
	}
	return live
}

// typed expects an object, and gives it its Go type.
func typed[T any](a *audit, at id) *T {
	live := a.expect(at)
	if live == nil {
		return nil
	}
	converted, err := cluster.Convert[T](live)
	a.must(err)
	return converted
}
