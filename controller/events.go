package controller

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply"
	"github.com/templet-io/templet/internal/object"
)

const (
	maxEventBytes  = 1 << 10
	namesInAnEvent = 5
)

func newRecorder(ctx context.Context, client corev1client.CoreV1Interface) record.EventRecorder {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{
		// A run of repairs must not use up the allowance of a failure.
		SpamKeyFunc: func(event *corev1.Event) string { return string(event.InvolvedObject.UID) + event.Reason },
	}))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: client.Events("")})
	return broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: object.BookkeepingManager})
}

// announce raises an Event and logs it. The message must already be redacted.
func (c *controller) announce(kind string, about *metav1.ObjectMeta, eventType, reason, message string) {
	reference := &corev1.ObjectReference{APIVersion: api.GroupVersion, Kind: kind, Namespace: about.Namespace, Name: about.Name, UID: about.UID}
	message = clip(message, maxEventBytes)
	c.events.Event(reference, eventType, reason, message)
	log := klog.V(1)
	if eventType == corev1.EventTypeWarning {
		log = klog.V(0)
	}
	log.InfoS(reason, "kind", kind, "object", klog.KObj(about), "message", message)
}

// announceFailures raises one Event for each condition whose failure is new.
func (c *controller) announceFailures(kind string, about *metav1.ObjectMeta, before, after []metav1.Condition, conditionTypes ...string) {
	for _, conditionType := range conditionTypes {
		was, is := meta.FindStatusCondition(before, conditionType), meta.FindStatusCondition(after, conditionType)
		if is == nil || is.Status != metav1.ConditionFalse || is.Reason == api.ReasonFrozen || is.Reason == api.ReasonSuspended {
			continue
		}
		if was == nil || was.Status != is.Status || was.Reason != is.Reason || was.Message != is.Message {
			c.announce(kind, about, corev1.EventTypeWarning, is.Reason, is.Message)
		}
	}
}

func (c *controller) announceOutcome(instance *api.TemplateInstance, outcome apply.Outcome) {
	for _, done := range []struct {
		reason, verb string
		objects      []object.Ref
	}{
		{"Applied", "Applied", outcome.Applied},
		{"DriftRepaired", "Restored", outcome.Repaired},
		{"Pruned", "Deleted", outcome.Deleted},
		{"Released", "Left in place", outcome.Released},
	} {
		if len(done.objects) > 0 {
			c.announce(api.KindInstance, &instance.ObjectMeta, corev1.EventTypeNormal, done.reason, done.verb+" "+someOf(done.objects))
		}
	}
}

func someOf[T any](items []T) string {
	var names []string
	for _, item := range items[:min(len(items), namesInAnEvent)] {
		names = append(names, fmt.Sprint(item))
	}
	if more := len(items) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
