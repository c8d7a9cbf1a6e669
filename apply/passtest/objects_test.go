package passtest

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/fakeapi"
)

const helmPolicy = "helm.sh/resource-policy"

var kinds = fakeapi.NewKinds([]fakeapi.Kind{
	{APIVersion: "v1", Kind: "Namespace", ClusterScoped: true},
	{APIVersion: "v1", Kind: "ConfigMap"},
	{APIVersion: "v1", Kind: "Secret"},
	{APIVersion: "v1", Kind: "Service"},
	{APIVersion: "v1", Kind: "ServiceAccount"},
	{APIVersion: "v1", Kind: "Pod"},
	{APIVersion: "v1", Kind: "PersistentVolumeClaim", Immutable: []string{"spec.accessModes"}},
	{APIVersion: "v1", Kind: "PersistentVolume", ClusterScoped: true, Immutable: []string{"spec.csi"}},
	{APIVersion: "v1", Kind: "Event"},
	{APIVersion: "events.k8s.io/v1", Kind: "Event", StoredIn: "v1"},
	{APIVersion: "apps/v1", Kind: "Deployment", Immutable: []string{"spec.selector"}},
	{APIVersion: "apps/v1", Kind: "StatefulSet", Immutable: []string{"spec.selector", "spec.serviceName", "spec.volumeClaimTemplates", "spec.podManagementPolicy"}},
	{APIVersion: "batch/v1", Kind: "Job", Immutable: []string{"spec.template"}},
	{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role"},
	{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingWebhookConfiguration", ClusterScoped: true},
	{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", ClusterScoped: true, Immutable: []string{"spec.scope"}},
	{APIVersion: api.GroupVersion, Kind: api.KindInstance},
	{APIVersion: "example.com/v1", Kind: "Widget"},
	{APIVersion: "example.com/v1", Kind: "Gadget", ClusterScoped: true},
}...)

// The namespace "home" always exists, and "shop" only when it is rendered.
var (
	home      = object.Ref{APIVersion: "v1", Kind: "Namespace", Name: "home"}
	namespace = object.Ref{APIVersion: "v1", Kind: "Namespace", Name: "shop"}
	crd       = object.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "widgets.example.com"}
	account   = object.Ref{APIVersion: "v1", Kind: "ServiceAccount", Namespace: "home", Name: "account"}
	role      = object.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role", Namespace: "home", Name: "role"}
	operator  = object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "home", Name: "operator"}
	settings  = object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "home", Name: "settings"}
	stock     = object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "stock"}
	widget    = object.Ref{APIVersion: "example.com/v1", Kind: "Widget", Namespace: "shop", Name: "widget"}
	// A render that does not know the kind guesses that a Gadget has a namespace.
	gadget     = object.Ref{APIVersion: "example.com/v1", Kind: "Gadget", Namespace: "home", Name: "gadget"}
	event      = object.Ref{APIVersion: "v1", Kind: "Event", Namespace: "home", Name: "event"}
	eventAlias = object.Ref{APIVersion: "events.k8s.io/v1", Kind: "Event", Namespace: "home", Name: "event"}
	backup     = object.Ref{APIVersion: "batch/v1", Kind: "Job", Namespace: "home", Name: "backup"}
	migrate    = object.Ref{APIVersion: "batch/v1", Kind: "Job", Namespace: "home", Name: "migrate"}
	password   = object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: "home", Name: "password"}
	volume     = object.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: "home", Name: "volume"}
)

// change is a part of a rendered object, or an edit from outside.
type change = func(*unstructured.Unstructured)

// one renders an object. It gives a Widget a finalizer, as its operator would.
func one(ref object.Ref, changes ...change) []object.Rendered {
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind}}
	u.SetName(ref.Name)
	value("text")(u)
	switch ref.Kind {
	case "Widget":
		finalized(u)
	case "CustomResourceDefinition":
		set("spec.names.kind", "Widget")(u)
	}
	for _, change := range changes {
		change(u)
	}
	return []object.Rendered{{Ref: ref, JSON: []byte(jsonvalue.Text(u.Object))}}
}

func withPolicy(name string, refs ...object.Ref) (objects []object.Rendered) {
	for _, ref := range refs {
		objects = append(objects, one(ref, policy(name))...)
	}
	return objects
}

func plain(refs ...object.Ref) []object.Rendered { return withPolicy("", refs...) }

func decode(r object.Rendered) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	if err := u.UnmarshalJSON(r.JSON); err != nil {
		panic(err)
	}
	u.SetNamespace(r.Namespace)
	return u
}

func set(dotted string, to any) change {
	return func(u *unstructured.Unstructured) {
		if err := unstructured.SetNestedField(u.Object, to, strings.Split(dotted, ".")...); err != nil {
			panic(err)
		}
	}
}

func value(text string) change { return set("data.key", text) }

// annotation adds none for an empty text.
func annotation(key, text string) change {
	return func(u *unstructured.Unstructured) {
		if text != "" {
			u.SetAnnotations(with(u.GetAnnotations(), key, text))
		}
	}
}

func policy(name string) change { return annotation(api.AnnotationDeletionPolicy, name) }

func finalizer(name string) change {
	return func(u *unstructured.Unstructured) {
		if !slices.Contains(u.GetFinalizers(), name) {
			u.SetFinalizers(append(u.GetFinalizers(), name))
		}
	}
}

var (
	drift              = value("edited")
	keep               = annotation(helmPolicy, "keep")
	finalized          = finalizer("example.com/clean-up")
	addVendorFinalizer = finalizer(object.VendorFinalizer)
)

func loseLabel(live *unstructured.Unstructured) { live.SetLabels(nil) }

func named(like object.Ref, name string) object.Ref {
	like.Name = name
	return like
}

func configMap(name string) object.Ref { return named(settings, name) }

func label(key, text string) change {
	return func(u *unstructured.Unstructured) { u.SetLabels(with(u.GetLabels(), key, text)) }
}

// invalid makes the server refuse an object, whether it is new or changed.
var invalid = label("note", "not a label!")

// random stands for a value of randAlphaNum.
var random = set("data.random", "eA==")

func hasRandomValue(u *unstructured.Unstructured) bool {
	_, found, _ := unstructured.NestedString(u.Object, "data", "random")
	return found
}

var deletesItsClaims = set("spec.persistentVolumeClaimRetentionPolicy.whenDeleted", "Delete")
