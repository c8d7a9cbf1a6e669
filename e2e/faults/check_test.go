package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

// violations are the ways in which the cluster differs from the model.
type violations []string

func (v violations) Error() string { return strings.Join(v, "\n") }

// audit compares one snapshot with the model.
type audit struct {
	*run
	live     snapshot
	rendered map[id]child
	// fetched has the objects that were read one by one, and unreadable is set if that failed.
	fetched    snapshot
	unreadable error
	expected   map[id]bool
	found      violations
}

func (r *run) check() error {
	_, err := r.audit()
	return err
}

// audit returns an error unless the cluster matches the model.
func (r *run) audit() (*audit, error) {
	r.judgeWrites()
	live, err := r.snapshot(r.t.Context())
	if err != nil {
		return nil, err
	}
	a := &audit{run: r, live: live, rendered: r.children(), fetched: snapshot{}, expected: map[id]bool{}}
	a.checkProtected()
	a.checkHistory()
	for _, at := range sortedIDs(a.rendered) {
		a.expectChild(at, a.rendered[at].owner.id(), a.rendered[at].fields)
	}
	a.checkSurvivors()
	for _, t := range r.templates {
		a.expectTemplate(t.id())
	}
	for _, i := range r.instances {
		a.checkInstance(i)
	}
	for _, w := range r.workloads {
		w.check(a)
	}
	a.checkLeftovers()
	if a.unreadable != nil {
		return nil, a.unreadable
	}
	if len(a.found) > 0 {
		return nil, a.found
	}
	return a, nil
}

func (a *audit) report(at id, format string, args ...any) {
	a.found = append(a.found, "  "+at.String()+" "+fmt.Sprintf(format, args...))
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
	for _, at := range sortedIDs(a.live) {
		switch live := a.live[at]; {
		case a.expected[at] || a.bystanders[at] != "":
		case at == id{configMap, "templet-system", "templet-settings"}:
		// Kubernetes takes seconds to empty a Namespace. An estate checks its own plot.
		case strings.HasPrefix(at.namespace, plotPrefix):
		case !a.orphans[at]:
			a.report(at, "should be gone")
		case len(live.GetLabels()) > 0 || live.GetAnnotations()[api.AnnotationInstanceRef] != "":
			a.report(at, "is an orphan that still has its marks")
		}
	}
}

func (a *audit) checkInstance(i *instance) {
	a.expect(i.template.id())
	live := a.expectInstance(i.id(), api.PhaseReady)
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
	a.expectSeen(live, i.template.id())
	for _, condition := range live.Status.Conditions {
		// Some outputs read fields that a Widget does not always have.
		if condition.Status != metav1.ConditionTrue && condition.Reason != api.ReasonOutputResolutionFailed {
			a.report(i.id(), "has %s=%s (%s): %s", condition.Type, condition.Status, condition.Reason, condition.Message)
		}
	}
}
