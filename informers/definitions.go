package informers

import (
	"context"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/templet-io/templet/internal/object"
)

// followDefinitions watches the names of CRDs and APIServices, and tells those
// who wait for a kind when its group changes.
func (h *Hub) followDefinitions(ctx context.Context) error {
	type recheck struct {
		group string
		after time.Duration
	}
	queue := workqueue.NewTypedDelayingQueue[recheck]()
	context.AfterFunc(ctx, queue.ShutDown)
	changed := func(received any) {
		name, _ := cache.DeletionHandlingMetaNamespaceKeyFunc(received)
		// Both kinds are named SOMETHING.GROUP.
		_, group, _ := strings.Cut(name, ".")
		// Discovery follows a definition after a moment, and announces nothing.
		for _, after := range []time.Duration{0, 200 * time.Millisecond, time.Second} {
			queue.AddAfter(recheck{group, after}, after)
		}
	}
	for _, resource := range []schema.GroupVersionResource{
		{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"},
		{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"},
	} {
		informer := metadatainformer.NewFilteredMetadataInformer(h.clients.Metadata, resource, "", 0, nil, nil).Informer()
		if err := informer.SetTransform(nameOnly); err != nil {
			return err
		}
		if _, err := informer.AddEventHandler(onChange(changed, h.startedAt)); err != nil {
			return err
		}
		go informer.RunWithContext(ctx)
	}
	go func() {
		for next, done := queue.Get(); !done; next, done = queue.Get() {
			h.groupChanged(next.group)
			queue.Done(next)
		}
	}()
	return nil
}

// onChange passes over the definitions that are older than the process.
func onChange(changed func(any), startedAt time.Time) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(received any, initial bool) {
			if !initial || received.(metav1.Object).GetCreationTimestamp().After(startedAt.Add(-time.Second)) {
				changed(received)
			}
		},
		UpdateFunc: func(previous, next any) {
			if previous.(metav1.Object).GetResourceVersion() != next.(metav1.Object).GetResourceVersion() {
				changed(next)
			}
		},
		DeleteFunc: changed,
	}
}

func nameOnly(received any) (any, error) {
	if partial, ok := received.(*metav1.PartialObjectMetadata); ok {
		partial.Labels, partial.Annotations, partial.ManagedFields = nil, nil, nil
	}
	return received, nil
}

func (h *Hub) groupChanged(group string) {
	h.kinds.forget(group)
	h.mu.Lock()
	var waiting []*Subscription
	var streams []*stream[object.Live]
	for key, shared := range h.watches {
		if key.kind.Group != group {
			continue
		}
		if shared.stream == nil {
			waiting = shared.subscribers()
		} else {
			streams = append(streams, shared.stream)
		}
	}
	h.mu.Unlock()
	for _, stream := range streams {
		stream.recheck()
	}
	for _, subscription := range waiting {
		subscription.notify(Change{})
	}
}
