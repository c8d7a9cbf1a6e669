// Package events raises Kubernetes Events, and logs them.
package events

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/internal/firstfew"
	"github.com/templet-io/templet/internal/object"
)

const (
	maxEventBytes  = 1 << 10
	namesInAnEvent = 5
)

// Recorder raises Events about Templates and instances.
type Recorder struct{ recorder record.EventRecorder }

// NewRecorder returns a Recorder that sends until ctx ends.
func NewRecorder(ctx context.Context, client corev1client.CoreV1Interface) Recorder {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{
		// A run of repairs must not use up the allowance of a failure.
		SpamKeyFunc: func(event *corev1.Event) string { return string(event.InvolvedObject.UID) + event.Reason },
	}))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: client.Events("")})
	return Recorder{broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: object.BookkeepingManager})}
}

// Announce raises an Event and logs it. The message must already be redacted.
func (r Recorder) Announce(about object.Keyed, eventType, reason, message string) {
	apiVersion, kind := about.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	reference := &corev1.ObjectReference{APIVersion: apiVersion, Kind: kind, Namespace: about.GetNamespace(), Name: about.GetName(), UID: about.GetUID()}
	message = conditions.Clip(message, maxEventBytes)
	r.recorder.Event(reference, eventType, reason, message)
	log := klog.V(1)
	if eventType == corev1.EventTypeWarning {
		log = klog.V(0)
	}
	log.InfoS(reason, "kind", kind, "object", klog.KObj(about), "message", message)
}

// AnnounceFailures raises one Event for each condition whose failure is new.
func (r Recorder) AnnounceFailures(about object.Keyed, before, after []metav1.Condition, conditionTypes ...string) {
	for _, conditionType := range conditionTypes {
		was, is := meta.FindStatusCondition(before, conditionType), meta.FindStatusCondition(after, conditionType)
		if is == nil || is.Status != metav1.ConditionFalse || conditions.IsHold(is.Reason) {
			continue
		}
		if was == nil || was.Status != is.Status || was.Reason != is.Reason || was.Message != is.Message {
			r.Announce(about, corev1.EventTypeWarning, is.Reason, is.Message)
		}
	}
}

// SomeOf names the first few items, and counts the rest.
func SomeOf[T any](items []T) string { return firstfew.Joined(items, namesInAnEvent) }
