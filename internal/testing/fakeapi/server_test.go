package fakeapi_test

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/fakeapi"
)

func configMap(name string, metadata map[string]any) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": map[string]any{"key": "new"}}}
	u.SetName(name)
	u.SetNamespace("home")
	return u
}

// A fake that let one of these through would hide a write without its precondition.
func TestRequestsThatChangeNothing(t *testing.T) {
	type request func(dynamic.ResourceInterface) error
	apply := func(name string, metadata map[string]any, dryRun ...string) request {
		return func(c dynamic.ResourceInterface) error {
			_, err := c.Apply(t.Context(), name, configMap(name, metadata), metav1.ApplyOptions{FieldManager: "test", Force: true, DryRun: dryRun})
			return err
		}
	}
	patch := func(format types.PatchType, text string) request {
		return func(c dynamic.ResourceInterface) error {
			_, err := c.Patch(t.Context(), "old", format, []byte(text), metav1.PatchOptions{FieldManager: "test"})
			return err
		}
	}
	remove := func(wanted metav1.Preconditions) request {
		return func(c dynamic.ResourceInterface) error {
			return c.Delete(t.Context(), "old", metav1.DeleteOptions{Preconditions: &wanted})
		}
	}
	create := func(c dynamic.ResourceInterface) error {
		_, err := c.Create(t.Context(), configMap("old", map[string]any{}), metav1.CreateOptions{FieldManager: "test"})
		return err
	}
	kinds := fakeapi.NewKinds(fakeapi.Kind{APIVersion: "v1", Kind: "Namespace", ClusterScoped: true}, fakeapi.Kind{APIVersion: "v1", Kind: "ConfigMap"})
	for name, c := range map[string]struct {
		request request
		want    metav1.StatusReason
	}{
		"a dry run of a create":         {apply("new", map[string]any{"resourceVersion": "1"}, metav1.DryRunAll), ""},
		"a dry run of an update":        {apply("old", map[string]any{}, metav1.DryRunAll), ""},
		"a patch to the same value":     {patch(types.MergePatchType, `{"data": {"key": "old"}}`), ""},
		"an apply to another version":   {apply("old", map[string]any{"resourceVersion": "1"}), metav1.StatusReasonConflict},
		"an apply to another UID":       {apply("old", map[string]any{"uid": "other"}), metav1.StatusReasonInvalid},
		"an apply to a UID that's gone": {apply("new", map[string]any{"uid": "other"}), metav1.StatusReasonConflict},
		"a patch of another version":    {patch(types.JSONPatchType, `[{"op": "add", "path": "/metadata/resourceVersion", "value": "1"}]`), metav1.StatusReasonConflict},
		"a delete of another UID":       {remove(metav1.Preconditions{UID: new(types.UID("other"))}), metav1.StatusReasonConflict},
		"a delete of another version":   {remove(metav1.Preconditions{ResourceVersion: new("1")}), metav1.StatusReasonConflict},
		"a create of a taken name":      {create, metav1.StatusReasonAlreadyExists},
	} {
		t.Run(name, func(t *testing.T) {
			server, old := fakeapi.New(kinds), configMap("old", map[string]any{})
			old.Object["data"] = map[string]any{"key": "old"}
			server.Put(&unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": "home"}}})
			server.Put(old)
			before := server.Get(object.RefTo(old))
			err := c.request(server.Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).Namespace("home"))
			if apierrors.ReasonForError(err) != c.want || (err == nil) != (c.want == "") {
				t.Errorf("got %v, want the reason %q", err, c.want)
			}
			if server.Get(object.RefTo(old)) != before || len(server.All()) != 2 {
				t.Errorf("the objects have changed to %v", server.All())
			}
		})
	}
}
