package informers

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/roundtrip"
)

// followDefinitions watches the names of CRDs and APIServices, and tells those
// who wait for a kind when its group changes.
func (h *Hub) followDefinitions(ctx context.Context) {
	type recheck struct {
		group string
		after time.Duration
	}
	queue := workqueue.NewTypedDelayingQueue[recheck]()
	context.AfterFunc(ctx, queue.ShutDown)
	// Creation times are in whole seconds.
	startedAt := time.Now().Add(-time.Second)
	createdAt := func(u *unstructured.Unstructured) *time.Time { return new(u.GetCreationTimestamp().Time) }
	changed := func(key object.Key) {
		// Both kinds are named SOMETHING.GROUP.
		_, group, _ := strings.Cut(key.Name, ".")
		// Discovery follows a definition after a moment, and announces nothing.
		for _, after := range []time.Duration{0, 200 * time.Millisecond, time.Second} {
			queue.AddAfter(recheck{group, after}, after)
		}
	}
	for _, resource := range []schema.GroupVersionResource{
		{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"},
		{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"},
	} {
		var definitions *Cache[time.Time]
		definitions = NewCache(h.clients.Dynamic, resource, createdAt, func(key object.Key, previous, created *time.Time) {
			// The first list is no news, but for the definitions that are younger than the process.
			if definitions.stream.status().synced || previous != nil || created.After(startedAt) {
				changed(key)
			}
		})
		go definitions.Run(roundtrip.MetadataOnly(ctx))
	}
	go func() {
		for next, done := queue.Get(); !done; next, done = queue.Get() {
			h.groupChanged(next.group)
			queue.Done(next)
		}
	}()
}

func (h *Hub) groupChanged(group string) {
	h.kinds.forget(group)
	h.mu.Lock()
	var affected []*sharedWatch
	for key, shared := range h.watches {
		if key.kind.Group == group {
			affected = append(affected, shared)
		}
	}
	h.mu.Unlock()
	for _, shared := range affected {
		if shared.stream == nil {
			h.answersChanged(shared)
		} else {
			shared.stream.recheck()
		}
	}
}
