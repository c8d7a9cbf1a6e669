package main

import (
	"context"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	templetNamespace = "bench"
	templetGroup     = "bench.example.com"
)

// startTemplet starts the controller with an empty fleet.
func (b *bench) startTemplet(ctx context.Context, l *lab) (*fleet, error) {
	f, err := l.templetFleet(ctx, templetNamespace)
	if err != nil {
		return nil, err
	}
	f.controller, err = b.launchTemplet(l)
	return f, err
}

func (b *bench) launchTemplet(l *lab) (*cluster.Controller, error) {
	if b.profiles != "" {
		controller, _, err := b.launchProfiled(l)
		return controller, err
	}
	return l.launch(l.Binary, b.templetArgs()...)
}

func (b *bench) templetArgs() []string { return append([]string{"run"}, b.templetFlags...) }

// templetFleet gives a namespace a Template of its own.
func (l *lab) templetFleet(ctx context.Context, namespace string) (*fleet, error) {
	f, err := l.instanceFleet(ctx, namespace)
	if err != nil {
		return nil, err
	}
	return f, l.applyTemplate(ctx, namespace, 1)
}

// instanceFleet makes instances of the namespace's Template "app", which the caller applies.
func (l *lab) instanceFleet(ctx context.Context, namespace string) (*fleet, error) {
	if err := l.prepare(ctx, namespace, templetGroup); err != nil {
		return nil, err
	}
	version := schema.GroupVersion{Group: api.Group, Version: api.Version}
	f := l.newFleet(ctx, namespace, templetGroup, version.WithResource(api.ResourceInstances))
	f.useSpec(instanceSpec())
	return f, nil
}

// useSpec sets the spec of the instances that the fleet creates from now on.
func (f *fleet) useSpec(spec map[string]any) {
	f.create = func(ctx context.Context, name string) error { return createInstance(ctx, f.parents, name, spec) }
}

func createInstance(ctx context.Context, instances dynamic.ResourceInterface, name string, spec map[string]any) error {
	return instanceForm(spec).create(ctx, instances, name)
}

// sharedSpec uses the Template "app" of templetNamespace from any namespace, and sets one parameter.
func sharedSpec(parameter map[string]any) map[string]any {
	return map[string]any{"templateRef": map[string]any{"name": "app", "namespace": templetNamespace}, "parameters": []any{parameter}}
}

func instanceSpec() map[string]any {
	return map[string]any{"templateRef": map[string]any{"name": "app"}}
}

// applyTemplate puts the revision in every ConfigMap that the Template renders.
func (l *lab) applyTemplate(ctx context.Context, namespace string, revision int) error {
	return l.apply(ctx, namespace, "app.yaml", "GROUP", templetGroup, "REVISION", strconv.Itoa(revision))
}

// specimen returns the status of a new instance, for the floor to copy.
func (f *fleet) specimen(ctx context.Context) (map[string]any, error) {
	instance, err := f.parents.Get(ctx, f.names[0], metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	status, _, err := unstructured.NestedMap(instance.Object, "status")
	return status, err
}
