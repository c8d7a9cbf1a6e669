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
	"k8s.io/apimachinery/pkg/types"
)

// The namespace is as long as templet's, which keeps the objects the same size.
const (
	floorNamespace = "floor"
	floorGroup     = "floor.example.com"
)

const configMapsPerParent = 4

// startFloor starts the relay with an empty fleet, whose parents will have this form and this status.
func (l *lab) startFloor(ctx context.Context, original form, status map[string]any) (*fleet, error) {
	if err := l.prepare(ctx, floorNamespace, floorGroup); err != nil {
		return nil, err
	}
	if err := l.copyKind(ctx, original); err != nil {
		return nil, err
	}
	parents := original.onTheFloor()
	f := l.newFleet(ctx, floorNamespace, floorGroup, parents.Resource())
	f.create = func(ctx context.Context, name string) error { return l.createPlainly(ctx, f, parents, name) }
	f.seed = func(ctx context.Context, name string) error {
		own := maps.Clone(status)
		maps.Copy(own, parents.showing(name, initialValue))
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
	f.controller, err = l.launch(self, relayCommand, fmt.Sprint("-served=", parents.isServed()))
	return f, err
}

// copyKind serves a form's own schema in the floor's group.
func (l *lab) copyKind(ctx context.Context, parents form) error {
	definitions := l.Admin.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	original, err := definitions.Get(ctx, parents.DefinitionName(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	spec, _, err := unstructured.NestedMap(original.Object, "spec")
	if err != nil {
		return err
	}
	spec["group"], spec["names"] = floorGroup, map[string]any{"kind": parents.Kind, "plural": parents.Plural}
	if err := create(ctx, definitions, original.GroupVersionKind(), parents.onTheFloor().DefinitionName(), "spec", spec); err != nil {
		return err
	}
	return l.awaitKind(ctx, parents.onTheFloor().GVK())
}

// createPlainly makes the six objects that one instance comes to.
func (l *lab) createPlainly(ctx context.Context, f *fleet, parents form, name string) error {
	if err := parents.create(ctx, f.parents, name); err != nil {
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
