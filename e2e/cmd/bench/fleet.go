package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	// concurrency is how many requests the benchmark, and the relay, have in flight.
	concurrency = 16
	// initialValue is the default in the Widget's schema.
	initialValue = "initial"

	changeTimeout = time.Minute
	bulkTimeout   = 15 * time.Minute
)

// fleet is one side's parents in one namespace, each mirroring the Widget of its own name.
type fleet struct {
	controller       *cluster.Controller
	parents, widgets dynamic.ResourceInterface
	observer         *observer
	// create makes one parent. seed is set for the floor alone, where it writes
	// the status that a controller would have, outside the timing.
	create, seed func(ctx context.Context, name string) error

	names   []string
	changes int
}

func (l *lab) newFleet(ctx context.Context, namespace, group string, parents schema.GroupVersionResource) *fleet {
	f := &fleet{parents: l.Admin.Resource(parents).Namespace(namespace), widgets: l.Admin.Resource(widgetResource(group)).Namespace(namespace)}
	f.observer = observe(ctx, f.parents)
	return f
}

func widgetResource(group string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: group, Version: "v1", Resource: "widgets"}
}

func numbered(from, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("app-%05d", from+i))
	}
	return names
}

// submit creates parents, and waits for nothing.
func (f *fleet) submit(ctx context.Context, count int) (added []string, err error) {
	added = numbered(len(f.names), count)
	f.names = append(f.names, added...)
	return added, forEach(ctx, added, f.create)
}

// awaitAll waits until every parent looks as wanted, and the controller is idle.
func (f *fleet) awaitAll(ctx context.Context, wanted func(view) bool) error {
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	if _, err := f.observer.await(ctx, f.names, wanted); err != nil {
		return err
	}
	return f.settle(ctx)
}

// populate is grow for parents that mirror no Widget.
func (f *fleet) populate(ctx context.Context, count int) error {
	if _, err := f.submit(ctx, count); err != nil {
		return err
	}
	return f.awaitAll(ctx, func(v view) bool { return v.ready })
}

// grow adds parents, and times them until each is Ready and shows its child's value.
func (f *fleet) grow(ctx context.Context, count int) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	start := time.Now()
	added, err := f.submit(ctx, count)
	if err != nil {
		return 0, err
	}
	created := time.Since(start)
	if f.seed != nil {
		if err := forEach(ctx, added, f.seed); err != nil {
			return 0, err
		}
	}
	ready, err := f.observer.await(ctx, added, func(v view) bool { return v.ready && v.value == initialValue })
	if err != nil {
		return 0, err
	}
	if f.seed != nil {
		return created, f.settle(ctx)
	}
	return ready.Sub(start), f.settle(ctx)
}

// change times new values in Widgets, from the first write being sent to the last parent's watch event.
func (f *fleet) change(ctx context.Context, names []string) (time.Duration, error) {
	value, start := f.nextValue(), time.Now()
	if err := f.write(ctx, names, value); err != nil {
		return 0, err
	}
	seen, err := f.observer.await(ctx, names, func(v view) bool { return v.value == value })
	return seen.Sub(start), err
}

// burst changes that many Widgets at once, and returns the changes a second.
func (f *fleet) burst(ctx context.Context, count int) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	took, err := f.change(ctx, f.names[len(f.names)-count:])
	if err != nil {
		return 0, err
	}
	return float64(count) / took.Seconds(), f.settle(ctx)
}

func (f *fleet) nextValue() string {
	f.changes++
	return fmt.Sprintf("v%06d", f.changes)
}

func (f *fleet) write(ctx context.Context, names []string, value string) error {
	patch := fmt.Appendf(nil, `{"status":{"value":%q}}`, value)
	return forEach(ctx, names, func(ctx context.Context, name string) error {
		_, err := f.widgets.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		return err
	})
}

func forEach(ctx context.Context, names []string, do func(context.Context, string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for _, name := range names {
		group.Go(func() error { return do(ctx, name) })
	}
	return group.Wait()
}

// create makes an object whose only content is one top-level field.
func create(ctx context.Context, client dynamic.ResourceInterface, kind schema.GroupVersionKind, name, field string, content map[string]any) error {
	object := &unstructured.Unstructured{Object: map[string]any{field: content}}
	object.SetGroupVersionKind(kind)
	object.SetName(name)
	_, err := client.Create(ctx, object, metav1.CreateOptions{})
	return err
}
