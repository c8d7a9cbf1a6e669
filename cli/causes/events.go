package causes

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/internal/object"
)

// eventsOf returns the Warning Events about this very object, and not about an earlier one of its name, with the newest first.
func (f *Finder) eventsOf(o metav1.Object) []*corev1.Event {
	// That is where a recorder puts those about a cluster-scoped object.
	namespace := cmp.Or(o.GetNamespace(), metav1.NamespaceDefault)
	if f.events[namespace] == nil {
		var events []*corev1.Event
		for _, u := range f.list(query{kind: object.Ref{APIVersion: "v1", Kind: "Event", Namespace: namespace}, fields: "type=" + corev1.EventTypeWarning}).items {
			events = append(events, decode[corev1.Event](u))
		}
		// The name of an Event ends in the time of its making, which settles the order within a second.
		slices.SortFunc(events, func(a, b *corev1.Event) int {
			return cmp.Or(lastSeen(b).Compare(lastSeen(a)), cmp.Compare(b.Name, a.Name))
		})
		f.events[namespace] = map[types.UID][]*corev1.Event{}
		for _, event := range events {
			f.events[namespace][event.InvolvedObject.UID] = append(f.events[namespace][event.InvolvedObject.UID], event)
		}
	}
	return f.events[namespace][o.GetUID()]
}

// lastSeen reads the forms of both APIs for Events.
func lastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
}

func anyEvent(*corev1.Event) bool { return true }

// warnings gives the newest Event for each reason, of those that still hold.
func (f *Finder) warnings(self finding, o metav1.Object, holds func(*corev1.Event) bool) (found []finding) {
	seen := map[string]bool{}
	for _, event := range f.eventsOf(o) {
		topic := event.Reason + " " + probeOf(event)
		if !seen[topic] && holds(event) {
			seen[topic], self.lastSeen = true, lastSeen(event)
			found = append(found, self.quoting(event.Reason, event.Message))
		}
	}
	return found
}

// probeOf returns Liveness, Readiness or Startup for a failed probe, which all have one reason.
func probeOf(event *corev1.Event) string {
	if event.Reason != "Unhealthy" {
		return ""
	}
	probe, _, _ := strings.Cut(event.Message, " ")
	return probe
}
