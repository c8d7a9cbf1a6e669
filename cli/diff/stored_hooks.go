package diff

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/internal/object"
)

// KeepStoredHooks gives a Template that does not name helm.hooks the value that an apply would leave in place.
// The default used to be Skip, so the stored value may not be the one that admission fills in.
func KeepStoredHooks(ctx context.Context, cluster *live.Cluster, given *unstructured.Unstructured) {
	found, _, _ := unstructured.NestedFieldNoCopy(given.Object, "spec", "helm")
	helm, isChart := found.(map[string]any)
	if _, named := helm["hooks"]; named || !isChart || given.GetKind() != api.KindTemplate {
		return
	}
	// A Template that cannot be read counts as new.
	stored, err := cluster.Get(ctx, object.RefTo(given))
	if err != nil || stored == nil || hooksWereApplied(stored) {
		return
	}
	if hooks, has, _ := unstructured.NestedString(stored.Object, "spec", "helm", "hooks"); has {
		helm["hooks"] = hooks
	}
}

// hooksWereApplied reports whether an earlier apply has named helm.hooks. One that leaves it out then removes it.
func hooksWereApplied(template *unstructured.Unstructured) bool {
	has := func(text string, path ...string) bool {
		var fields map[string]any
		_ = json.Unmarshal([]byte(text), &fields)
		_, found, _ := unstructured.NestedFieldNoCopy(fields, path...)
		return found
	}
	onServer := slices.ContainsFunc(template.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply && entry.FieldsV1 != nil && has(entry.FieldsV1.GetRawString(), "f:spec", "f:helm", "f:hooks")
	})
	return onServer || has(template.GetAnnotations()[corev1.LastAppliedConfigAnnotation], "spec", "helm", "hooks")
}
