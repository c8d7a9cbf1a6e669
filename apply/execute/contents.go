package execute

import (
	"context"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
)

// occupants lists what deleting a Namespace or CRD would take with it. It asks
// the server, because a released object is in no cache or inventory.
func (b batch) occupants(ctx context.Context, t target) (found []plan.Occupant, err error) {
	visit := func(ref object.Ref, metadata metav1.Object) {
		marks := object.MarksOf(metadata)
		found = append(found, plan.Occupant{
			Ref: ref, Marks: marks, Instance: b.instance(marks.InstanceRef),
			Controlled: metav1.GetControllerOf(metadata) != nil, Terminating: metadata.GetDeletionTimestamp() != nil,
		})
	}
	if t.ref.Kind == "Namespace" {
		err = b.Finder.inNamespace(ctx, t.ref.Name, visit)
		return found, err
	}
	_, group, _ := strings.Cut(t.ref.Name, ".")
	err = b.Finder.ofKind(ctx, schema.GroupKind{Group: group, Kind: t.Object.Live.Definition().Kind}, b.namespacesInUse(), visit)
	return found, err
}

// namespacesInUse is where to look for a kind that is granted in some namespaces only.
func (b batch) namespacesInUse() []string {
	namespaces := map[string]bool{b.snapshot.Owner.Namespace: true}
	for _, o := range b.snapshot.Objects {
		if o.Ref.Namespace != "" {
			namespaces[o.Ref.Namespace] = true
		}
	}
	return slices.Sorted(maps.Keys(namespaces))
}

func isGone(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) }
