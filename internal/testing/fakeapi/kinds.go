package fakeapi

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/templet-io/templet/internal/object"
)

// Kind is one that a server serves. A custom kind is served with or without its CRD.
type Kind struct {
	APIVersion, Kind string
	ClusterScoped    bool
	// StoredIn names the API version of another group that has the same objects, as "v1" does for events.k8s.io.
	StoredIn string
	// Immutable has the dotted paths that no update may change.
	Immutable []string
}

// Kinds may be shared by many servers.
type Kinds struct{ served []*servedKind }

type servedKind struct {
	Kind
	gvk      schema.GroupVersionKind
	resource object.Resource
	fields   *managedfields.FieldManager
}

// NewKinds panics if Kubernetes' field manager refuses a kind.
func NewKinds(kinds ...Kind) *Kinds {
	all := &Kinds{}
	var names []any
	for _, kind := range kinds {
		gvk := schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind)
		plural, _ := meta.UnsafeGuessKindToResource(gvk)
		all.served = append(all.served, &servedKind{Kind: kind, gvk: gvk, resource: object.Resource{GroupVersionResource: plural, Namespaced: !kind.ClusterScoped}})
		names = append(names, map[string]any{"group": gvk.Group, "version": gvk.Version, "kind": gvk.Kind})
	}
	model := anyObject()
	model.AddExtension("x-kubernetes-group-version-kind", names)
	types, err := managedfields.NewTypeConverter(map[string]*spec.Schema{"object": model}, true)
	if err != nil {
		panic(err)
	}
	for _, kind := range all.served {
		kind.fields, err = managedfields.NewDefaultCRDFieldManager(types, schemaless{}, schemaless{}, schemaless{}, kind.gvk, kind.gvk.GroupVersion(), "", nil)
		if err != nil {
			panic(err)
		}
	}
	return all
}

// anyObject knows only that finalizers are merged. Any other list is replaced as a whole.
func anyObject() *spec.Schema {
	finalizers := spec.ArrayProperty(spec.StringProperty())
	finalizers.AddExtension("x-kubernetes-list-type", "set")
	metadata := new(spec.Schema).Typed("object", "").SetProperty("finalizers", *finalizers)
	return new(spec.Schema).Typed("object", "").SetProperty("metadata", *metadata)
}

// Resource says how a kind is served, or returns object.ErrUnknownKind.
func (k *Kinds) Resource(gvk schema.GroupVersionKind) (object.Resource, error) {
	if kind := k.find(func(kind *servedKind) bool { return kind.gvk == gvk }); kind != nil {
		return kind.resource, nil
	}
	return object.Resource{}, object.ErrUnknownKind
}

func (k *Kinds) find(matches func(*servedKind) bool) *servedKind {
	if at := slices.IndexFunc(k.served, matches); at >= 0 {
		return k.served[at]
	}
	return nil
}

func (k *Kinds) mustFind(gvk schema.GroupVersionKind) *servedKind {
	kind := k.find(func(kind *servedKind) bool { return kind.gvk == gvk })
	if kind == nil {
		panic("the fake server was not given the kind " + gvk.String())
	}
	return kind
}

func (k *servedKind) storedGroup() string {
	if k.StoredIn == "" {
		return k.gvk.Group
	}
	return object.Ref{APIVersion: k.StoredIn}.ID().Group
}

func (k *servedKind) definition() object.Ref { return object.DefinitionOf(k.resource) }

// view returns a copy of a stored object in this kind's API version, or nil for nil.
func (k *servedKind) view(stored *unstructured.Unstructured) *unstructured.Unstructured {
	u := stored.DeepCopy()
	if u != nil {
		u.SetAPIVersion(k.APIVersion)
	}
	return u
}

func (k *servedKind) orBlank(u *unstructured.Unstructured) runtime.Object {
	if u == nil {
		blank, _ := schemaless{}.New(k.gvk)
		return blank
	}
	return u
}

// track gives a manager the fields that its write changes, unless that is an apply.
func (k *servedKind) track(old, changed *unstructured.Unstructured, manager string) *unstructured.Unstructured {
	dropEmptyMetadata(changed)
	return k.fields.UpdateNoErrors(k.orBlank(old), changed, manager).(*unstructured.Unstructured)
}

// dropEmptyMetadata does what a real server's round trip through ObjectMeta does.
func dropEmptyMetadata(u *unstructured.Unstructured) {
	if len(u.GetLabels()) == 0 {
		u.SetLabels(nil)
	}
	if len(u.GetAnnotations()) == 0 {
		u.SetAnnotations(nil)
	}
	if len(u.GetFinalizers()) == 0 {
		u.SetFinalizers(nil)
	}
}

// schemaless makes and converts objects for the field manager. Versions differ in their name alone.
type schemaless struct{}

func (schemaless) New(gvk schema.GroupVersionKind) (runtime.Object, error) {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(gvk)
	return u, nil
}

func (schemaless) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	from := in.GetObjectKind().GroupVersionKind()
	to := target.(schema.GroupVersion).WithKind(from.Kind)
	if from != to {
		in = in.DeepCopyObject()
		in.GetObjectKind().SetGroupVersionKind(to)
	}
	return in, nil
}

func (schemaless) Default(runtime.Object) {}

func (schemaless) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (schemaless) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}
