// Package standin answers the engine in place of the controller, for the commands that render.
package standin

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/secretdata"
	"github.com/templet-io/templet/render/charts"
	"github.com/templet-io/templet/resolve"
)

// Purpose is what an object is read for. It decides what a Store makes of one that it lacks, or may not read.
type Purpose int

// The purposes.
const (
	Source Purpose = iota
	Lookup
	GeneratedValues
	Credentials
)

// Store is a cluster, or some files, as one instance sees it.
type Store interface {
	Namespaced(kind schema.GroupVersionKind) (bool, error)
	// CheckEditRole is that of resolve.Reader. It allows the read if it cannot tell.
	CheckEditRole(ref object.Ref) error
	// Read returns copies of one object, or of all of a kind when ref has no name.
	Read(ref object.Ref, purpose Purpose) ([]*unstructured.Unstructured, error)
}

// World is the part of engine.World, engine.Source and engine.Objects that only reads.
type World struct {
	Store
	*charts.Memo
	// Owner is the instance that is evaluated.
	Owner *api.TemplateInstance
	Kinds object.InstanceKinds
}

// Sources implements engine.World.
func (w World) Sources() resolve.Reader { return w }

// PlatformSources implements engine.World.
func (w World) PlatformSources() resolve.Reader { return w }

// Get implements resolve.Reader.
func (w World) Get(ref object.Ref) (*unstructured.Unstructured, error) {
	found, err := w.Read(ref, Source)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// List implements resolve.Reader.
func (w World) List(kind schema.GroupVersionKind, namespace string) ([]*unstructured.Unstructured, error) {
	return w.Read(object.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: namespace}, Source)
}

// Namespaces implements resolve.Reader.
func (w World) Namespaces(selector labels.Selector) (names []string, err error) {
	all, err := w.Read(object.Ref{APIVersion: "v1", Kind: "Namespace"}, Source)
	for _, namespace := range all {
		if namespace.GetDeletionTimestamp() == nil && selector.Matches(labels.Set(namespace.GetLabels())) {
			names = append(names, namespace.GetName())
		}
	}
	return names, err
}

// Generated leaves the values that it cannot read to the engine's stand-ins.
func (w World) Generated(context.Context, []api.ParameterDefinition) (engine.Generated, error) {
	generated := engine.Generated{Values: map[string]string{}}
	found, err := w.Read(engine.GeneratedSecret(w.Owner), GeneratedValues)
	for _, secret := range found {
		// Admission refuses a value that is not base64.
		data, _ := secretdata.Decode(secret.Object)
		for name, value := range data {
			generated.Values[name] = string(value)
		}
		generated.Salt = secret.GetAnnotations()[engine.AnnotationSalt]
	}
	return generated, err
}

// InstanceKinds implements engine.World.
func (w World) InstanceKinds() object.InstanceKinds { return w.Kinds }

// ClusterScoped implements engine.World.
func (w World) ClusterScoped(kind schema.GroupVersionKind) bool {
	namespaced, err := w.Namespaced(kind)
	return err == nil && !namespaced
}

// Secret implements engine.Source.
func (w World) Secret(_ context.Context, ref object.Ref) (map[string]any, error) {
	found, err := w.Read(ref, Credentials)
	if len(found) == 0 {
		return nil, cmp.Or(err, engine.ErrNoSecret)
	}
	return found[0].Object, nil
}

// IsNamespaced implements engine.Objects.
func (w World) IsNamespaced(lookup object.Ref) (bool, error) { return w.Namespaced(lookup.GVK()) }

// Readable implements engine.Objects.
func (w World) Readable(_ context.Context, ref object.Ref, visit func(*unstructured.Unstructured) error) error {
	found, err := w.Read(ref, Lookup)
	for _, u := range found {
		if err := visit(u); err != nil {
			return err
		}
	}
	return err
}
