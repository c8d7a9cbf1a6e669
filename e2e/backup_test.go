package e2e

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

// backup holds exported objects by name. Its flags say what a restore brings back beside their content.
type backup struct {
	objects               map[string]*unstructured.Unstructured
	status, managedFields bool
}

func (b *backup) take(s scenario, objects ...string) {
	s.Helper()
	b.objects = map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		b.objects[object] = s.get(object)
	}
}

// restore works as Velero does: it creates each object, and then patches in what a create drops.
func (b *backup) restore(s scenario, objects ...string) {
	s.Helper()
	for _, object := range objects {
		saved := b.objects[object]
		client, name, err := s.locate(object)
		s.must(err)
		_, err = client.Create(s.Context(), cluster.ForRestore(saved), metav1.CreateOptions{FieldManager: "restorer"})
		s.must(err)
		set := func(path string, value any, subresource ...string) {
			patch, err := json.Marshal([]map[string]any{{"op": "add", "path": path, "value": value}})
			s.must(err)
			_, err = client.Patch(s.Context(), name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: "restorer"}, subresource...)
			s.must(err)
		}
		if b.managedFields {
			set("/metadata/managedFields", saved.GetManagedFields())
		}
		if b.status && (api.IsInstance(saved.Object) || saved.GetKind() == api.KindTemplate) {
			set("/status", saved.Object["status"], "status")
		}
	}
}

// lose removes the instance "i" and all that the backup holds.
func (b *backup) lose(s scenario) {
	s.Helper()
	s.uninstall("i")
	for object := range b.objects {
		s.gone(object)
	}
}
