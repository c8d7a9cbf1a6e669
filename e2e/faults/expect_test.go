package faults

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// find reads the kinds that are not in a snapshot.
func (a *audit) find(at id) *unstructured.Unstructured {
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
	return live
}

// get gives nil for an object that is missing or terminating.
func (a *audit) get(at id) *unstructured.Unstructured {
	if live := a.find(at); live != nil && live.GetDeletionTimestamp() == nil {
		return live
	}
	return nil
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
	live, instance := a.expect(at), a.find(owner)
	if live != nil && (instance == nil || live.GetLabels()[api.LabelInstanceUID] != string(instance.GetUID()) ||
		live.GetAnnotations()[api.AnnotationInstanceRef] != owner.ref()) {
		a.report(at, "lacks the marks of %s", owner)
	}
	return live
}

// somePassword matches any password of the right length. The history sees to it that it stays the same.
const somePassword = "(a password)"

func (a *audit) expectChild(at, owner id, want map[string]string) {
	live := a.expectMarks(at, owner)
	if live == nil {
		return
	}
	got := renderedFields(live)
	for key, value := range got {
		if want[key] == somePassword && len(value) == valueLength {
			got[key] = somePassword
		}
	}
	if !maps.Equal(got, want) {
		a.report(at, "holds %v, want %v", got, want)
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
	a.allowRecordOf(at)
	live := typed[api.TemplateInstance](a, at)
	if live != nil && (live.Status.Phase != phase || live.Status.ObservedGeneration != live.Generation) {
		a.report(at, "is %q at generation %d of %d, want %q: %+v", live.Status.Phase, live.Status.ObservedGeneration, live.Generation, phase,
			meta.FindStatusCondition(live.Status.Conditions, api.ConditionReady))
	}
	return live
}

func readyIf(done bool) (phase string) {
	if done {
		return api.PhaseReady
	}
	return api.PhaseProgressing
}

// expectReason also takes an instance that is terminating.
func (a *audit) expectReason(at id, reason string) {
	a.expected[at] = true
	var got string
	if live := a.find(at); live != nil {
		got, _ = cluster.Field(live, `.status.conditions[?(@.type=="Ready")].reason`)
	}
	if got != reason {
		a.report(at, "has the reason %q for Ready, want %q", got, reason)
	}
}

// expectSeen waits until an instance has looked at its Template's last edit.
func (a *audit) expectSeen(live *api.TemplateInstance, template id) {
	t := a.live[template]
	if t != nil && live != nil && (live.Status.ResolvedTemplateRef == nil || live.Status.ResolvedTemplateRef.Generation != t.GetGeneration()) {
		a.report(template, "has generation %d, which %s has not seen", t.GetGeneration(), live.Name)
	}
}

// allowRecordOf keeps an instance's Secret in the controller's namespace from counting as a leftover.
func (a *audit) allowRecordOf(owner id) {
	for at, live := range a.live {
		if at.kind == secret && live.GetAnnotations()[api.AnnotationRecordOf] == owner.ref() {
			a.expected[at] = true
		}
	}
}

// expectValuesOf wants the Secret of generated values. For an instance that has no password, one is a leftover.
func (a *audit) expectValuesOf(owner id) {
	store := id{secret, owner.namespace, owner.name + "-templet-generated"}
	if owner.kind != api.KindInstance {
		// The name goes on with the kind, and a digest of the group.
		store.name += "-" + strings.ToLower(owner.kind)
		for at := range a.live {
			if at.kind == secret && at.namespace == store.namespace && strings.HasPrefix(at.name, store.name) {
				store = at
			}
		}
	}
	a.expect(store)
}

// expectHeld counts the deletions that await consent.
func (a *audit) expectHeld(at id, live *api.TemplateInstance, count int) {
	if held := heldBy(live); int(held.Count) != count {
		a.report(at, "holds back %+v, want %d deletions", held, count)
	}
}

func heldBy(live *api.TemplateInstance) api.HeldPrune {
	if live == nil || live.Status.HeldPrune == nil {
		return api.HeldPrune{}
	}
	return *live.Status.HeldPrune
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
