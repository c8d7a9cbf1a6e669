package faults

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// violations are the ways in which the cluster differs from the model.
type violations []string

func (v violations) Error() string { return strings.Join(v, "\n") }

// audit compares one snapshot with the model.
type audit struct {
	*run
	live     snapshot
	rendered map[id]child
	found    violations
}

func (r *run) check() error {
	_, err := r.checkedSnapshot()
	return err
}

func (r *run) checkedSnapshot() (snapshot, error) {
	live, err := r.snapshot(r.t.Context())
	if err != nil {
		return nil, err
	}
	a := &audit{run: r, live: live, rendered: r.children()}
	a.checkChildren()
	a.checkSurvivors()
	a.checkLeftovers()
	for _, t := range r.templates {
		a.checkTemplate(t)
	}
	for _, i := range r.instances {
		a.checkInstance(i)
	}
	if len(a.found) > 0 {
		return nil, a.found
	}
	return live, nil
}

func (a *audit) report(at id, format string, args ...any) {
	a.found = append(a.found, "  "+at.String()+" "+fmt.Sprintf(format, args...))
}

func (a *audit) checkChildren() {
	for _, at := range sortedIDs(a.rendered) {
		want, live := a.rendered[at], a.live[at]
		if live == nil {
			a.report(at, "is rendered, but missing")
			continue
		}
		if got := renderedFields(live); !maps.Equal(got, want.fields) {
			a.report(at, "holds %v, want %v", got, want.fields)
		}
		owner := a.live[want.owner.id()]
		if owner == nil || live.GetLabels()[api.LabelInstanceUID] != string(owner.GetUID()) ||
			live.GetAnnotations()[api.AnnotationInstanceRef] != want.owner.namespace+"/"+want.owner.name {
			a.report(at, "lacks the marks of %s", want.owner.id())
		}
	}
}

func renderedFields(live *unstructured.Unstructured) map[string]string {
	values, _, _ := unstructured.NestedStringMap(live.Object, contentKey[live.GetKind()])
	if live.GetKind() == secret {
		for key, encoded := range values {
			decoded, _ := base64.StdEncoding.DecodeString(encoded)
			values[key] = string(decoded)
		}
	}
	return values
}

func (a *audit) checkSurvivors() {
	for _, at := range sortedIDs(a.kept) {
		if live := a.live[at]; live == nil || live.GetUID() != a.kept[at] {
			a.report(at, "was deleted, although it was rendered throughout or is an orphan")
		}
	}
	for _, at := range sortedIDs(a.bystanders) {
		if live := a.live[at]; live == nil || live.GetResourceVersion() != a.bystanders[at] {
			a.report(at, "is a bystander, and was changed or deleted")
		}
	}
}

func (a *audit) checkLeftovers() {
	known := map[id]bool{}
	for _, t := range a.templates {
		known[t.id()] = true
	}
	for _, i := range a.instances {
		known[i.id()], known[i.template.id()] = true, true
	}
	for _, at := range sortedIDs(a.live) {
		_, rendered := a.rendered[at]
		switch live := a.live[at]; {
		case rendered || known[at] || a.bystanders[at] != "":
		case !a.orphans[at]:
			a.report(at, "should be gone")
		case len(live.GetLabels()) > 0 || live.GetAnnotations()[api.AnnotationInstanceRef] != "":
			a.report(at, "is an orphan that still has its marks")
		}
	}
}

// typed reports an object that is missing.
func typed[T any](a *audit, at id) *T {
	if a.live[at] == nil {
		a.report(at, "is missing")
		return nil
	}
	converted, err := cluster.Convert[T](a.live[at])
	a.must(err)
	return converted
}

func (a *audit) checkTemplate(t *template) {
	live := typed[api.Template](a, t.id())
	if live != nil && (live.Status.Phase != api.PhaseValid || live.Status.ObservedGeneration != live.Generation) {
		a.report(t.id(), "at generation %d has status %+v", live.Generation, live.Status)
	}
}

func (a *audit) checkInstance(i *instance) {
	live := typed[api.TemplateInstance](a, i.id())
	if live == nil {
		return
	}
	a.checkStanding(i, live)
	owned := slices.DeleteFunc(sortedIDs(a.rendered), func(at id) bool { return a.rendered[at].owner != i })
	inventory := map[id]bool{}
	for _, entry := range live.Status.RenderedResources {
		at := id{entry.Kind, entry.Namespace, entry.Name}
		if inventory[at] || entry.Status != "" {
			a.report(i.id(), "lists %s twice, or as failed", at)
		}
		inventory[at] = true
	}
	if got := sortedIDs(inventory); !slices.Equal(got, owned) {
		a.report(i.id(), "lists %v, want %v", got, owned)
	}
	if want := expectedOutputs(i, owned, a.live); !maps.EqualFunc(live.Status.Outputs, want, maps.Equal) {
		a.report(i.id(), "has outputs\n      %v, want\n      %v", live.Status.Outputs, want)
	}
}

func (a *audit) checkStanding(i *instance, live *api.TemplateInstance) {
	status := live.Status
	if status.Phase != api.PhaseReady || status.ObservedGeneration != live.Generation {
		a.report(i.id(), "is %q at generation %d of %d", status.Phase, status.ObservedGeneration, live.Generation)
	}
	if t := a.live[i.template.id()]; t != nil && (status.ResolvedTemplateRef == nil || status.ResolvedTemplateRef.Generation != t.GetGeneration()) {
		a.report(i.id(), "has not seen generation %d of its Template", t.GetGeneration())
	}
	for _, condition := range status.Conditions {
		// Some outputs read fields that a Widget does not always have.
		if condition.Status != metav1.ConditionTrue && condition.Reason != api.ReasonOutputResolutionFailed {
			a.report(i.id(), "has %s=%s (%s): %s", condition.Type, condition.Status, condition.Reason, condition.Message)
		}
	}
}
