// Package ownapi holds the reads and writes that Templates and instances have in common.
package ownapi

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
)

// Resource returns one of the API's own resources.
func Resource(name string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: api.Group, Version: api.Version, Resource: name}
}

// Decode gives an object its Go type, without managedFields.
func Decode[T any](u *unstructured.Unstructured) *T {
	unstructured.RemoveNestedField(u.Object, "metadata", "managedFields")
	decoded := new(T)
	logUnreadable(runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, decoded), u)
	return decoded
}

func logUnreadable(err error, u *unstructured.Unstructured) {
	if err != nil {
		// The schema admits nothing like this, but an older CRD may have stored it.
		klog.ErrorS(err, "Could not read all of an object", "kind", u.GetKind(), "object", klog.KObj(u))
	}
}

// Encode gives an object the form that a request takes, without a status.
func Encode(typed metav1.Object) *unstructured.Unstructured {
	// Kubernetes' own types all have that form.
	body, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	delete(body, "status")
	return &unstructured.Unstructured{Object: body}
}

// Apply writes an object that the controller keeps for its own ends.
func Apply(ctx context.Context, client dynamic.ResourceInterface, typed metav1.Object) (*unstructured.Unstructured, error) {
	return client.Apply(ctx, typed.GetName(), Encode(typed), metav1.ApplyOptions{FieldManager: object.BookkeepingManager, Force: true})
}

// UpdateStatus leaves out the spec, which the server would ignore.
func UpdateStatus(ctx context.Context, client dynamic.ResourceInterface, kind metav1.TypeMeta, metadata metav1.ObjectMeta, status any) (*unstructured.Unstructured, error) {
	metadata.ManagedFields = nil
	// The client looks into the metadata. The status is only encoded, for which it needs no map.
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&metadata)
	if err != nil {
		return nil, err
	}
	body := &unstructured.Unstructured{Object: map[string]any{"apiVersion": kind.APIVersion, "kind": kind.Kind, "metadata": fields, "status": status}}
	return client.UpdateStatus(ctx, body, metav1.UpdateOptions{FieldManager: object.BookkeepingManager})
}

// SetFinalizer adds or removes a finalizer on exactly the given version of an
// object. The answer is nil when there was nothing to change.
func SetFinalizer(ctx context.Context, client dynamic.ResourceInterface, apiVersion string, on *metav1.ObjectMeta, name string, present bool) (*unstructured.Unstructured, error) {
	var patch []Operation
	if slices.Contains(on.Finalizers, name) != present {
		finalizers := slices.DeleteFunc(append([]string{}, on.Finalizers...), func(other string) bool { return other == name })
		if present {
			finalizers = append(finalizers, name)
		}
		patch = append(patch, Set("/metadata/finalizers", finalizers))
	}
	manager := object.BookkeepingManager
	if present && name == api.FinalizerInstance && !WatchesOrphaning(on) {
		// One entry then holds both, and each further one would slow every write of the status.
		patch, manager = append(patch, watchOrphaning(apiVersion, on)), orphanWatcher
	}
	if len(patch) == 0 {
		return nil, nil
	}
	return patchAs(ctx, client, manager, on, patch)
}

// Patch sends a JSON patch to exactly the given version of an object.
func Patch(ctx context.Context, client dynamic.ResourceInterface, on *metav1.ObjectMeta, patch ...Operation) (*unstructured.Unstructured, error) {
	return patchAs(ctx, client, object.BookkeepingManager, on, patch)
}

func patchAs(ctx context.Context, client dynamic.ResourceInterface, manager string, on *metav1.ObjectMeta, patch []Operation) (*unstructured.Unstructured, error) {
	body, err := json.Marshal(append(patch, Operation{Op: "replace", Path: "/metadata/resourceVersion", Value: on.ResourceVersion}))
	if err != nil {
		return nil, err
	}
	return client.Patch(ctx, on.Name, types.JSONPatchType, body, metav1.PatchOptions{FieldManager: manager})
}

// Operation is one part of a JSON patch.
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// Set adds or replaces the value at a path.
func Set(path string, value any) Operation { return Operation{Op: "add", Path: path, Value: value} }

// Namespaces reads the labels that decide whether a namespace may use a Template.
type Namespaces struct{ Subscription *informers.Subscription }

// NamespaceLabels implements engine.Namespaces.
func (n Namespaces) NamespaceLabels(name string) (map[string]string, error) {
	namespace, err := n.Subscription.Namespace(name)
	if err != nil {
		return nil, err
	}
	if namespace == nil {
		// An instance proves that its namespace exists, so the cache is behind.
		return nil, object.ErrPending
	}
	return namespace.Labels, nil
}
