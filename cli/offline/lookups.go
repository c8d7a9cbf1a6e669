package offline

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// lookups is the engine.Objects of an instance. It reads the input, and nothing that was
// rendered from it: a render that found its own result would never settle.
type lookups struct {
	input    *cluster
	instance *api.TemplateInstance
}

func (l lookups) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	return !l.input.scopes.clusterScoped(kind), nil
}

func (l lookups) Own(ctx context.Context, ref object.Ref, visit func(*unstructured.Unstructured) error) error {
	return l.Readable(ctx, ref, func(u *unstructured.Unstructured) error {
		if u.GetAnnotations()[api.AnnotationInstanceRef] != marks.OwnerOf(l.instance, "").Ref() {
			return nil
		}
		return visit(u)
	})
}

func (l lookups) Readable(_ context.Context, ref object.Ref, visit func(*unstructured.Unstructured) error) error {
	for _, e := range l.input.ofKind(ref.ID().Group, ref.Kind) {
		if !engine.Asks(ref, e.ref) {
			continue
		}
		if err := visit(e.stored.DeepCopy()); err != nil {
			return err
		}
	}
	return nil
}
