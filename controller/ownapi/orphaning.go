package ownapi

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/kinds"
)

// A delete with --cascade=orphan shows only as the finalizer "orphan", which the garbage collector takes
// off within moments. A controller that was down would take it for a plain delete.
//
// So each instance has an entry in managedFields that claims this finalizer in advance. The API server drops
// a claim when its field is removed, so an entry without the claim is a lasting trace of such a delete.

const (
	orphanWatcher = "templet-orphan-watch"
	orphanClaim   = `v:"` + metav1.FinalizerOrphanDependents + `"`
	// lastingClaim is of a finalizer that no instance has. An entry without any claim would be dropped.
	lastingClaim = `v:"` + orphanWatcher + `"`
)

// A cached instance has one of these in place of its managedFields, unless it has none.
var (
	unwatched = []metav1.ManagedFieldsEntry{{Manager: "unwatched"}}
	watching  = []metav1.ManagedFieldsEntry{{Manager: "watching"}}
	triggered = []metav1.ManagedFieldsEntry{{Manager: "triggered"}}
)

// decodeInstance keeps what managedFields say about an orphaning delete.
func decodeInstance(kind *kinds.Kind, u *unstructured.Unstructured) *api.TemplateInstance {
	found, _, _ := unstructured.NestedFieldNoCopy(u.Object, "metadata", "managedFields")
	managers, _ := found.([]any)
	instance, err := kind.Decode(u)
	logUnreadable(err, u)
	if len(managers) > 0 {
		instance.ManagedFields = unwatched
	}
	// The server merges the oldest of many entries under another name, so every one is looked into.
	for _, manager := range managers {
		entry, _ := manager.(map[string]any)
		found, _, _ := unstructured.NestedFieldNoCopy(entry, "fieldsV1", "f:metadata", "f:finalizers")
		switch claims, _ := found.(map[string]any); {
		case claims[lastingClaim] == nil:
		case claims[orphanClaim] == nil:
			instance.ManagedFields = triggered
		default:
			instance.ManagedFields = watching
			return instance
		}
	}
	return instance
}

// WatchesOrphaning reports whether an orphaning delete of an instance would leave its trace.
func WatchesOrphaning(instance *metav1.ObjectMeta) bool {
	return slices.Equal(instance.ManagedFields, watching)
}

// IsOrphaning reports whether an instance was deleted with --cascade=orphan.
func IsOrphaning(instance *metav1.ObjectMeta) bool {
	asked := slices.Contains(instance.Finalizers, metav1.FinalizerOrphanDependents) || slices.Equal(instance.ManagedFields, triggered)
	return instance.DeletionTimestamp != nil && asked
}

func watchOrphaning(apiVersion string, instance *metav1.ObjectMeta) Operation {
	claims := map[string]struct{}{orphanClaim: {}, lastingClaim: {}}
	entry := map[string]any{
		"manager": orphanWatcher, "operation": metav1.ManagedFieldsOperationUpdate, "apiVersion": apiVersion, "time": metav1.Now(),
		"fieldsType": "FieldsV1", "fieldsV1": map[string]any{"f:metadata": map[string]any{"f:finalizers": claims}},
	}
	if len(instance.ManagedFields) == 0 {
		return Set("/metadata/managedFields", []any{entry})
	}
	// Of two entries of one manager, the server keeps the later.
	return Set("/metadata/managedFields/-", entry)
}
