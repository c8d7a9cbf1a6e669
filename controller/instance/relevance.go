package instance

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/jsonpath"
	"github.com/templet-io/templet/internal/object"
)

// concernsInputs is false for an edit of a Namespace that none of an instance's
// sources would show. A parent of thousands would take long to find that out in a pass.
func (r *Reconciler) concernsInputs(instance *api.TemplateInstance, change informers.Change) bool {
	previous, next := change.Previous, change.Next
	// Only Namespaces have their labels cached, and each has one with its name.
	isNamespace := next != nil && next.Labels[corev1.LabelMetadataName] != ""
	isEdit := isNamespace && previous != nil && previous.UID == next.UID
	if instance == nil || !isEdit || previous.Terminating != next.Terminating {
		return true
	}
	if next.Labels[corev1.LabelMetadataName] == instance.Namespace && !maps.Equal(previous.Labels, next.Labels) {
		return true
	}
	return slices.ContainsFunc(r.templateOf(&instance.Status).SourcesOf(instance), func(source api.ValueSource) bool {
		return source.ObjectFieldRef != nil && showsEdit(source.ObjectFieldRef, previous, next)
	})
}

func showsEdit(source *api.ObjectFieldReference, previous, next *object.Live) bool {
	if source.NamespaceSelector != nil {
		selector, err := metav1.LabelSelectorAsSelector(source.NamespaceSelector)
		if err != nil || selector.Matches(labels.Set(previous.Labels)) != selector.Matches(labels.Set(next.Labels)) {
			return true
		}
	}
	if source.Kind != "Namespace" {
		return false
	}
	// Such a query looks at each item alone.
	itemwise := source.Name == "" && (strings.HasPrefix(source.JSONPath, ".items[*]") || strings.HasPrefix(source.JSONPath, ".items[?("))
	query, err := jsonpath.ParseQuery("{" + source.JSONPath + "}")
	if !itemwise || err != nil {
		return true
	}
	before, beforeErr := query.Find(map[string]any{"items": []any{previous.Content()}})
	after, afterErr := query.Find(map[string]any{"items": []any{next.Content()}})
	return beforeErr != nil || afterErr != nil || !reflect.DeepEqual(before, after)
}
