package informers

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/internal/object"
)

// Cache watches every object of one resource, and keeps each as a T. Its values
// are shared, and must not be changed.
type Cache[T any] struct {
	stream           stream[T]
	synced, answered chan struct{}

	// These may be set before Run.

	// Kind is that of the keys.
	Kind string
	// Label limits the cache to the objects that have it.
	Label string
	// ErrChanged is called when Err has another answer.
	ErrChanged func()
}

// NewCache returns a Cache that calls changed, with nil for an absent object,
// at every change that it did not learn of through Wrote.
func NewCache[T any](
	client dynamic.Interface, resource schema.GroupVersionResource,
	convert func(*unstructured.Unstructured) *T, changed func(key object.Key, previous, next *T),
) *Cache[T] {
	c := &Cache[T]{synced: make(chan struct{}), answered: make(chan struct{})}
	c.stream.init()
	c.stream.client, c.stream.convert = client, convert
	c.stream.changed = func(name types.NamespacedName, previous, next *T) { changed(c.keyOf(name), previous, next) }
	c.stream.resource = func() (schema.GroupVersionResource, error) { return resource, nil }
	c.stream.log = klog.Background().WithValues("resource", resource.GroupResource().String())
	announce := sync.OnceFunc(func() { close(c.synced) })
	answer := sync.OnceFunc(func() { close(c.answered) })
	c.stream.answersChanged = func() {
		defer answer()
		if c.stream.status().synced {
			announce()
		}
		if c.ErrChanged != nil {
			c.ErrChanged()
		}
	}
	return c
}

// Run watches until ctx ends.
func (c *Cache[T]) Run(ctx context.Context) {
	c.stream.selectors.LabelSelector = c.Label
	c.stream.run(ctx)
}

// Relist ends the watch, and after a delay takes every object for news. A watch that was failing starts its retries afresh.
func (c *Cache[T]) Relist(after time.Duration) { c.stream.relist(after) }

// Suspend ends the watch until resume is called. Only one caller may use it at a time.
func (c *Cache[T]) Suspend() (resume func()) { return c.stream.suspend() }

// Err says why the cache may be incomplete. It is object.ErrPending until the first list has ended.
func (c *Cache[T]) Err() error { return c.stream.status().unavailable() }

// Synced is closed once the cache has been complete.
func (c *Cache[T]) Synced() <-chan struct{} { return c.synced }

// Answered is closed once the cache has been complete, or has failed.
func (c *Cache[T]) Answered() <-chan struct{} { return c.answered }

// State says how the watch is doing.
func (c *Cache[T]) State() State { return c.stream.status().state }

// Get returns the newest known version of an object, or nil.
func (c *Cache[T]) Get(key object.Key) *T {
	if key.Kind != c.Kind {
		return nil
	}
	return c.stream.get(key.NamespacedName())
}

func (c *Cache[T]) keyOf(name types.NamespacedName) object.Key {
	return object.Key{Kind: c.Kind, Namespace: name.Namespace, Name: name.Name}
}

// Each visits every object. Visit must not use the cache.
func (c *Cache[T]) Each(visit func(object.Key, *T)) {
	c.stream.each(func(name types.NamespacedName, value *T) { visit(c.keyOf(name), value) })
}

// Wrote takes the answer to a write that named the cached resourceVersion, and
// so holds nobody else's change.
func (c *Cache[T]) Wrote(answer *unstructured.Unstructured) { c.stream.write(c.stream.newItem(answer)) }

// WroteValue is Wrote for a caller that knows what its write has stored, and under which version.
func (c *Cache[T]) WroteValue(key object.Key, version string, value *T) {
	c.stream.write(&item[T]{key: key.NamespacedName(), version: version, value: value})
}

// Read takes the answer to a read, which may be news.
func (c *Cache[T]) Read(answer *unstructured.Unstructured) { c.stream.read(c.stream.newItem(answer)) }
