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

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// floor names the namespace and the group of a relay. Each name is as long as templet's namespace, which keeps the objects the same size.
type floor string

const (
	// likeFloor has the spec, the schema and the status of the subject.
	likeFloor floor = "floor"
	// fixedFloor has an empty spec and the least status, so that it shows what the subject's own costs.
	fixedFloor floor = "fixed"
)

func (f floor) group() string { return string(f) + ".example.com" }

const configMapsPerParent = 4

// fixedStatus is what the fixed floor has beside its output.
func fixedStatus() map[string]any {
	var conditions, resources []any
	for _, name := range []string{
		api.ConditionTemplateResolved, api.ConditionTargetNamespaceAllowed, api.ConditionParametersValid, api.ConditionRendered, api.ConditionApplied,
		api.ConditionSynced, api.ConditionOutputsResolved, api.ConditionHealthy, api.ConditionReady,
	} {
		conditions = append(conditions, metav1.Condition{Type: name, Status: metav1.ConditionTrue, Reason: api.ReasonSuccess, LastTransitionTime: metav1.Now()})
	}
	for _, name := range numbered(0, configMapsPerParent+1) {
		resources = append(resources, api.RenderedResource{APIVersion: "v1", Kind: "ConfigMap", Name: name})
	}
	return map[string]any{"conditions": conditions, "renderedResources": resources}
}

// startFloor starts a relay with an empty fleet, whose parents will have this form and this status.
func (l *lab) startFloor(ctx context.Context, on floor, original form, status map[string]any) (*fleet, error) {
	if err := l.prepare(ctx, string(on), on.group()); err != nil {
		return nil, err
	}
	if err := l.copyKind(ctx, on, original); err != nil {
		return nil, err
	}
	parents := original.on(on)
	f := l.newFleet(ctx, string(on), on.group(), parents.Resource())
	f.create = func(ctx context.Context, name string) error { return l.createPlainly(ctx, on, f, parents, name) }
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
	f.controller, err = l.launch(self, relayCommand, fmt.Sprint("-floor=", on), fmt.Sprint("-served=", parents.isServed()))
	return f, err
}

// copyKind serves a form's own schema in a floor's group. A form with an empty spec gets only that of the status.
func (l *lab) copyKind(ctx context.Context, on floor, parents form) error {
	definitions := l.Admin.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	stored, err := definitions.Get(ctx, parents.DefinitionName(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	crd, err := cluster.Convert[apiextensionsv1.CustomResourceDefinition](stored)
	if err != nil {
		return err
	}
	crd.Spec.Group, crd.Spec.Names = on.group(), apiextensionsv1.CustomResourceDefinitionNames{Kind: parents.Kind, Plural: parents.Plural}
	if version := &crd.Spec.Versions[0]; len(parents.spec) == 0 {
		version.Schema.OpenAPIV3Schema.Properties["spec"], version.SelectableFields = apiextensionsv1.JSONSchemaProps{Type: "object"}, nil
	}
	copied := &unstructured.Unstructured{Object: map[string]any{"spec": crd.Spec}}
	copied.SetGroupVersionKind(stored.GroupVersionKind())
	copied.SetName(parents.on(on).DefinitionName())
	if _, err := definitions.Create(ctx, copied, metav1.CreateOptions{}); err != nil {
		return err
	}
	return l.awaitKind(ctx, parents.on(on).GVK())
}

// createPlainly makes the six objects that one instance comes to.
func (l *lab) createPlainly(ctx context.Context, on floor, f *fleet, parents form, name string) error {
	if err := parents.create(ctx, f.parents, name); err != nil {
		return err
	}
	configMaps := l.core("configmaps", string(on))
	for i := range configMapsPerParent {
		data := map[string]any{"owner": name, "revision": "1"}
		if err := create(ctx, configMaps, corev1.SchemeGroupVersion.WithKind("ConfigMap"), fmt.Sprintf("%s-%d", name, i), "data", data); err != nil {
			return err
		}
	}
	return create(ctx, f.widgets, widgetResource(on.group()).GroupVersion().WithKind("Widget"), name, "spec", map[string]any{"owner": name})
}
