package app

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
)

// history holds every version of a site's objects, so that order is checked without catching a moment.
type history struct {
	mu      sync.Mutex
	changes []change
}

type change struct {
	*unstructured.Unstructured
	event watch.EventType
}

// revision orders changes across kinds, which is sound because one etcd stores them all.
func (c change) revision() int {
	revision, _ := strconv.Atoi(c.GetResourceVersion())
	return revision
}

func (c change) is(object string) bool { return c.GetKind()+" "+c.GetName() == object }

func (s site) record() {
	s.Helper()
	for kind := range groups {
		client, _ := s.locate(kind)
		events, err := client.Watch(s.Context(), metav1.ListOptions{ResourceVersion: "0"})
		s.must(err)
		go func() {
			for event := range events.ResultChan() {
				if u, ok := event.Object.(*unstructured.Unstructured); ok {
					s.history.mu.Lock()
					s.history.changes = append(s.history.changes, change{u, event.Type})
					s.history.mu.Unlock()
				}
			}
		}()
	}
}

// matching returns the changes that match, oldest first.
func (h *history) matching(matches func(change) bool) []change {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := slices.DeleteFunc(slices.Clone(h.changes), func(c change) bool { return !matches(c) })
	slices.SortFunc(found, func(a, b change) int { return cmp.Compare(a.revision(), b.revision()) })
	return found
}

// moment is the first change that matches.
type moment struct {
	name    string
	matches func(change) bool
}

// inOrder waits for each moment, and checks that they came in this order.
func (s site) inOrder(moments ...moment) {
	s.Helper()
	previous := 0
	for i, m := range moments {
		var found []change
		s.eventually(func() error {
			if found = s.history.matching(m.matches); len(found) == 0 {
				return fmt.Errorf("never seen: %s", m.name)
			}
			return nil
		})
		if found[0].revision() < previous {
			s.Fatalf("%q came before %q", m.name, moments[i-1].name)
		}
		previous = found[0].revision()
	}
}

func databaseReady() moment {
	return moment{"the database is ready", func(c change) bool { return c.is(database) && field(c.Unstructured, ".status.readyReplicas") == "1" }}
}

func gets(object, tag string) moment {
	return moment{object + " gets " + tag, func(c change) bool { return c.is(object) && tagOf(c.Unstructured) == tag }}
}

func migrated(tag string) moment {
	return moment{"migration " + tag + " completes", func(c change) bool {
		return gets(migration, tag).matches(c) && field(c.Unstructured, `.status.conditions[?(@.type=="Complete")].status`) == "True"
	}}
}

func rolledOut(tag string) moment {
	return moment{"the app runs " + tag, func(c change) bool { return c.is(app) && serves(c.Unstructured, tag) }}
}

func readyAt(generation int64) moment {
	return moment{fmt.Sprintf("generation %d is ready", generation), func(c change) bool {
		return c.is(instance) && holds(c.Unstructured, "Ready=True/Reconciled") && c.GetGeneration() == generation
	}}
}

func startsToGo(object string) moment {
	return moment{object + " starts to go", func(c change) bool {
		return c.is(object) && (c.event == watch.Deleted || c.GetDeletionTimestamp() != nil)
	}}
}

func isGone(object string) moment {
	return moment{object + " is gone", func(c change) bool { return c.is(object) && c.event == watch.Deleted }}
}

func tagOf(workload *unstructured.Unstructured) string {
	return strings.TrimPrefix(field(workload, ".spec.template.spec.containers[0].image"), repository)
}
