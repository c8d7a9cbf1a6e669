package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
)

// The namespace is as long as templet's, which keeps the objects the same size.
const (
	floorNamespace = "floor"
	floorGroup     = "floor.example.com"
)

const configMapsPerParent = 4

func floorVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: floorGroup, Version: api.Version}
}

// startFloor starts the relay with an empty fleet, whose parents will have this status.
func (l *lab) startFloor(ctx context.Context, status map[string]any) (*fleet, error) {
	if err := l.prepare(ctx, floorNamespace, floorGroup); err != nil {
		return nil, err
	}
	if err := l.copyInstanceKind(ctx); err != nil {
		return nil, err
	}
	f := l.newFleet(ctx, floorNamespace, floorGroup, floorVersion().WithResource(api.ResourceInstances))
	f.create = func(ctx context.Context, name string) error { return l.createPlainly(ctx, f, name) }
	f.seed = func(ctx context.Context, name string) error {
		own := maps.Clone(status)
		own["outputs"] = map[string]any{"value": map[string]any{name: initialValue}}
		patch, err := json.Marshal(map[string]any{"status": own})
		if err == nil {
			_, err = f.parents.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: relayCommand}, "status")
		}
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	f.controller, err = l.launch(self, relayCommand)
	return f, err
}

// copyInstanceKind serves TemplateInstance's own schema in the floor's group.
func (l *lab) copyInstanceKind(ctx context.Context) error {
	definitions := l.Admin.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	original, err := definitions.Get(ctx, api.ResourceInstances+"."+api.Group, metav1.GetOptions{})
	if err != nil {
		return err
	}
	spec, _, err := unstructured.NestedMap(original.Object, "spec")
	if err != nil {
		return err
	}
	spec["group"], spec["names"] = floorGroup, map[string]any{"kind": api.KindInstance, "plural": api.ResourceInstances}
	if err := create(ctx, definitions, original.GroupVersionKind(), api.ResourceInstances+"."+floorGroup, "spec", spec); err != nil {
		return err
	}
	return l.awaitKind(ctx, floorVersion().WithKind(api.KindInstance))
}

// createPlainly makes the six objects that one instance comes to.
func (l *lab) createPlainly(ctx context.Context, f *fleet, name string) error {
	if err := create(ctx, f.parents, floorVersion().WithKind(api.KindInstance), name, "spec", instanceSpec()); err != nil {
		return err
	}
	configMaps := l.Admin.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(floorNamespace)
	for i := range configMapsPerParent {
		data := map[string]any{"owner": name, "revision": "1"}
		if err := create(ctx, configMaps, corev1.SchemeGroupVersion.WithKind("ConfigMap"), fmt.Sprintf("%s-%d", name, i), "data", data); err != nil {
			return err
		}
	}
	return create(ctx, f.widgets, widgetResource(floorGroup).GroupVersion().WithKind("Widget"), name, "spec", map[string]any{"owner": name})
}
