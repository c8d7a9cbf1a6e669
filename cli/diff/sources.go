package diff

import (
	"context"
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// unreadableValue stands in for a key of a Secret that the caller may not read.
const unreadableValue = "unreadable0secret0value"

// sources is the resolve.Reader of an instance. It reads as the caller, whatever the instance's serviceAccountRef.
type sources struct{ world *world }

func (r sources) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	resource, err := r.world.Resource(kind)
	return resource.Namespaced, err
}

func (r sources) Get(ref object.Ref) (*unstructured.Unstructured, error) {
	found, err := r.world.session.reads.read(r.world.session.ctx, ref)
	if len(found) > 0 {
		return found[0], nil
	}
	data := map[string]any{}
	for _, parameter := range r.world.instance.Spec.Parameters {
		if from := parameter.ValueFrom; from != nil && from.SecretKeyRef != nil && from.SecretKeyRef.Name == ref.Name {
			data[from.SecretKeyRef.Key] = base64.StdEncoding.EncodeToString([]byte(unreadableValue))
		}
	}
	if ref.Kind == "Secret" && len(data) > 0 && r.world.guesses(err) {
		return &unstructured.Unstructured{Object: map[string]any{"data": data}}, nil
	}
	return nil, r.world.needs(err)
}

func (r sources) List(kind schema.GroupVersionKind, namespace string) ([]*unstructured.Unstructured, error) {
	found, err := r.world.session.reads.read(r.world.session.ctx, object.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: namespace})
	return found, r.world.needs(err)
}

func (r sources) Namespaces(selector labels.Selector) (names []string, err error) {
	all, err := r.List(schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}, "")
	for _, namespace := range all {
		if namespace.GetDeletionTimestamp() == nil && selector.Matches(labels.Set(namespace.GetLabels())) {
			names = append(names, namespace.GetName())
		}
	}
	return names, err
}

// lookups is the engine.Objects of an instance. What the caller may not read is taken to be absent.
type lookups struct{ world *world }

func (l lookups) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	return sources(l).Namespaced(kind)
}

func (l lookups) Own(ctx context.Context, wanted object.Ref, visit func(*unstructured.Unstructured) error) error {
	for _, entry := range l.world.instance.Status.RenderedResources {
		ref := object.RefOf(entry)
		if !engine.Asks(wanted, ref) {
			continue
		}
		ref.APIVersion = wanted.APIVersion
		err := l.Readable(ctx, ref, func(u *unstructured.Unstructured) error {
			if u.GetLabels()[api.LabelInstanceUID] != string(l.world.instance.UID) {
				return nil
			}
			return visit(u)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l lookups) Readable(ctx context.Context, ref object.Ref, visit func(*unstructured.Unstructured) error) error {
	found, err := l.world.session.reads.read(ctx, ref)
	if l.world.guesses(err) {
		return nil
	}
	for _, u := range found {
		if err := visit(u); err != nil {
			return err
		}
	}
	return l.world.needs(err)
}
