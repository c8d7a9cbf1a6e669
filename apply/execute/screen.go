package execute

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/templet-io/templet/apply/plan"
)

// A dry run of a new ConfigMap tells four things: that its namespace takes ConfigMaps from us, that admission accepts its
// content, that it is valid, and that its name is free. One ConfigMap shows the first for its siblings. Where no webhook
// or policy looks at ConfigMaps, the second is taken for granted. The rest is cheaper to find out in another way.

// maxScreenedBytes is far below each limit of the server on a ConfigMap's size.
const maxScreenedBytes = 64 << 10

// screenable picks the creates that need no dry run, since an earlier one stands for them.
func (b batch) screenable(actions []plan.Action) map[*plan.Object]bool {
	picked, represented := map[*plan.Object]bool{}, map[string]bool{}
	for _, action := range actions {
		o := action.Object
		if action.Verb != plan.Create || action.ToOldVersion || !o.Ref.ID().Is("", "ConfigMap") {
			continue
		}
		if represented[o.Ref.Namespace] && len(o.Rendered.JSON) <= maxScreenedBytes {
			picked[o] = true
		}
		represented[o.Ref.Namespace] = true
	}
	if len(picked) == 0 || b.AdmitsConfigMaps == nil || !b.AdmitsConfigMaps() {
		return nil
	}
	return picked
}

// screen stands in for a dry run, and falls back to one wherever it is in doubt.
func (b batch) screen(ctx context.Context, action plan.Action) plan.Result {
	t, _ := b.targetOf(action)
	if w := (&write{batch: b, target: t}); w.build() == nil && isValidConfigMap(w.body) {
		if reading, err := b.read(ctx, t); err == nil && reading.Object == nil {
			return plan.Result{Action: action, Accepted: true}
		}
	}
	return b.apply(ctx, action, true)
}

// isValidConfigMap knows only those that have nothing but a name, labels, annotations and text.
func isValidConfigMap(body *unstructured.Unstructured) bool {
	metadata, _ := body.Object["metadata"].(map[string]any)
	if !hasOnly(body.Object, "apiVersion", "kind", "metadata", "data") || !hasOnly(metadata, "name", "namespace", "labels", "annotations") {
		return false
	}
	data, _, dataErr := unstructured.NestedStringMap(body.Object, "data")
	labels, _, labelsErr := unstructured.NestedStringMap(metadata, "labels")
	annotations, _, annotationsErr := unstructured.NestedStringMap(metadata, "annotations")
	if dataErr != nil || labelsErr != nil || annotationsErr != nil {
		return false
	}
	for key := range data {
		if len(utilvalidation.IsConfigMapKey(key)) > 0 {
			return false
		}
	}
	named := &metav1.ObjectMeta{Name: body.GetName(), Labels: labels, Annotations: annotations}
	return len(validation.ValidateObjectMeta(named, false, validation.NameIsDNSSubdomain, nil)) == 0
}

func hasOnly(members map[string]any, keys ...string) bool {
	for key := range members {
		if !slices.Contains(keys, key) {
			return false
		}
	}
	return true
}
