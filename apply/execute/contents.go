package execute

import (
	"context"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
)

// holdsKept reports whether deleting a Namespace or CRD would take a kept object
// with it. It asks the server, because a released object is in no cache or inventory.
func (b batch) holdsKept(ctx context.Context, t target) (found bool, err error) {
	if b.Finder == nil {
		return false, nil
	}
	visit := func(ref object.Ref, metadata metav1.Object) { found = found || b.isKept(ref, metadata) }
	if t.ref.Kind == "Namespace" {
		err = b.Finder.inNamespace(ctx, t.ref.Name, visit)
		return found, err
	}
	_, group, _ := strings.Cut(t.ref.Name, ".")
	err = b.Finder.ofKind(ctx, schema.GroupKind{Group: group, Kind: t.Object.Live.Definition().Kind}, b.namespacesInUse(), visit)
	return found, err
}

func (b batch) isKept(ref object.Ref, metadata metav1.Object) bool {
	// A workload copies its annotations to these, and they go when it does.
	copied := metav1.GetControllerOf(metadata) != nil && (ref.Kind == "ReplicaSet" || ref.Kind == "ControllerRevision")
	if copied || metadata.GetDeletionTimestamp() != nil {
		return false
	}
	found := object.MarksOf(metadata)
	owner := b.instance(found.InstanceRef)
	return found.ReleasedFrom != "" || marks.Kept(found, false) || owner != nil && plan.DeletionGoal(owner) == plan.ReleaseAll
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
