package plan_test

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

const helmPolicy = "helm.sh/resource-policy"

// The namespace "home" always exists, and "shop" only when it is rendered.
var (
	namespace  = object.Ref{APIVersion: "v1", Kind: "Namespace", Name: "shop"}
	crd        = object.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "widgets.example.com"}
	account    = object.Ref{APIVersion: "v1", Kind: "ServiceAccount", Namespace: "home", Name: "account"}
	role       = object.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role", Namespace: "home", Name: "role"}
	operator   = object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "home", Name: "operator"}
	settings   = object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "home", Name: "settings"}
	stock      = object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "stock"}
	widget     = object.Ref{APIVersion: "example.com/v1", Kind: "Widget", Namespace: "shop", Name: "widget"}
	gadget     = object.Ref{APIVersion: "example.com/v1", Kind: "Gadget", Namespace: "home", Name: "gadget"}
	event      = object.Ref{APIVersion: "v1", Kind: "Event", Namespace: "home", Name: "event"}
	eventAlias = object.Ref{APIVersion: "events.k8s.io/v1", Kind: "Event", Namespace: "home", Name: "event"}
)

// rendered gives a Widget a finalizer, as its operator would.
func rendered(ref object.Ref, policy string, data map[string]any) object.Rendered {
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "data": data}}
	u.SetName(ref.Name)
	if policy != "" {
		annotate(u, api.AnnotationDeletionPolicy, policy)
	}
	switch ref.Kind {
	case "Widget":
		u.SetFinalizers([]string{"example.com/clean-up"})
	case "CustomResourceDefinition":
		u.Object["spec"] = map[string]any{"names": map[string]any{"kind": "Widget"}}
	}
	return object.Rendered{Ref: ref, JSON: []byte(jsonvalue.Text(u.Object))}
}

func withPolicy(policy string, refs ...object.Ref) (objects []object.Rendered) {
	for _, ref := range refs {
		objects = append(objects, rendered(ref, policy, map[string]any{"key": "value"}))
	}
	return objects
}

func plain(refs ...object.Ref) []object.Rendered { return withPolicy("", refs...) }

func decode(r object.Rendered) *unstructured.Unstructured {
	u, err := marks.Decode(r)
	if err != nil {
		panic(err)
	}
	return u
}

func annotate(u *unstructured.Unstructured, key, value string) {
	_ = unstructured.SetNestedField(u.Object, value, "metadata", "annotations", key)
}

// These are edits from outside.

func drift(live *unstructured.Unstructured)     { own(live) }
func loseLabel(live *unstructured.Unstructured) { live.SetLabels(nil) }
func keep(live *unstructured.Unstructured)      { annotate(live, helmPolicy, "keep") }
