package main

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/templet-io/templet/api"
)

// view is what the benchmark needs to know of a parent's status.
type view struct {
	// These three are all that can be told of an object that is no parent.
	exists, deleting bool
	generation       int64

	ready, waiting, failed bool
	// reason and readyGeneration are those of the Ready condition.
	reason          string
	readyGeneration int64
	// value is what every mirrored child shows, or "" while they differ.
	value              string
	children           int
	templateGeneration int64
	// readyInstances is a Template's count.
	readyInstances int64
}

// sighting is a parent's latest view, and when a watch first showed it.
type sighting struct {
	view
	since  time.Time
	events int
}

// observer watches parents as a consumer of their outputs would. It keeps no
// objects, so that its own garbage collection stays out of the figures.
type observer struct {
	cache.Store
	mu      sync.Mutex
	seen    map[string]sighting
	changed chan struct{}
}

func observe(ctx context.Context, parents dynamic.ResourceInterface) *observer {
	o := &observer{Store: cache.NewStore(cache.MetaNamespaceKeyFunc), seen: map[string]sighting{}, changed: make(chan struct{})}
	go cache.NewReflector(listWatch(parents), &unstructured.Unstructured{}, o, 0).RunWithContext(ctx)
	return o
}

func listWatch(client dynamic.ResourceInterface) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return client.Watch(ctx, options)
		},
	}
}

// Add is the reflector's way in, with Update, Delete and Replace.
func (o *observer) Add(object any) error { return o.Update(object) }

func (o *observer) Update(object any) error {
	now, parent := time.Now(), object.(*unstructured.Unstructured)
	o.record(parent.GetName(), viewOf(parent), now)
	return nil
}

func (o *observer) Delete(object any) error {
	o.record(object.(*unstructured.Unstructured).GetName(), view{}, time.Now())
	return nil
}

func (o *observer) record(name string, current view, now time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	last := o.seen[name]
	if last.view != current {
		last.view, last.since = current, now
	}
	last.events++
	o.seen[name] = last
	close(o.changed)
	o.changed = make(chan struct{})
}

func (o *observer) Replace(objects []any, _ string) error {
	o.mu.Lock()
	gone := maps.Clone(o.seen)
	o.mu.Unlock()
	for _, object := range objects {
		delete(gone, object.(*unstructured.Unstructured).GetName())
		_ = o.Update(object)
	}
	for name := range gone {
		o.record(name, view{}, time.Now())
	}
	return nil
}

func (o *observer) count(matches func(view) bool) (count int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, seen := range o.seen {
		if matches(seen.view) {
			count++
		}
	}
	return count
}

func (o *observer) latest(name string) (sighting, <-chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.seen[name], o.changed
}

// await returns the moment when the last of the parents came to look as wanted.
func (o *observer) await(ctx context.Context, names []string, wanted func(view) bool) (last time.Time, err error) {
	for _, name := range names {
		seen, changed := o.latest(name)
		for !wanted(seen.view) {
			select {
			case <-ctx.Done():
				return last, fmt.Errorf("%s is still %+v: %w", name, seen.view, ctx.Err())
			case <-changed:
				seen, changed = o.latest(name)
			}
		}
		if seen.since.After(last) {
			last = seen.since
		}
	}
	return last, nil
}

func viewOf(parent *unstructured.Unstructured) (v view) {
	status, _ := parent.Object["status"].(map[string]any)
	v.exists, v.deleting, v.generation = true, parent.GetDeletionTimestamp() != nil, parent.GetGeneration()
	v.waiting, v.failed = status["phase"] == api.PhaseProgressing, status["phase"] == api.PhaseFailed
	conditions, _ := status["conditions"].([]any)
	for _, entry := range conditions {
		if condition, _ := entry.(map[string]any); condition["type"] == api.ConditionReady {
			v.ready = condition["status"] == string(metav1.ConditionTrue)
			v.reason, _ = condition["reason"].(string)
			v.readyGeneration, _ = condition["observedGeneration"].(int64)
		}
	}
	v.templateGeneration, _, _ = unstructured.NestedInt64(status, "resolvedTemplateRef", "generation")
	v.readyInstances, _, _ = unstructured.NestedInt64(status, "instances", "ready")
	// A served kind has a bare value, and so has kro's.
	if value, isBare := status["value"].(string); isBare {
		v.value, v.children = value, 1
		return v
	}
	outputs, _ := status["outputs"].(map[string]any)
	values, _ := outputs["value"].(map[string]any)
	v.value, v.children = commonValue(values), len(values)
	return v
}

func commonValue(values map[string]any) (common string) {
	first := true
	for _, entry := range values {
		value, _ := entry.(string)
		if !first && value != common {
			return ""
		}
		common, first = value, false
	}
	return common
}
