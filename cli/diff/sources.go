package diff

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/standin"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// overlay has objects as they would be applied, by kind. A nil object would be deleted.
type overlay map[schema.GroupKind]map[object.ID]*unstructured.Unstructured

// put reports whether the object is news.
func (o overlay) put(ref object.Ref, u *unstructured.Unstructured) bool {
	kind := ref.GVK().GroupKind()
	if o[kind] == nil {
		o[kind] = map[object.ID]*unstructured.Unstructured{}
	}
	last, known := o[kind][ref.ID()]
	o[kind][ref.ID()] = u
	return !known || !reflect.DeepEqual(last, u)
}

// overlaid is a store in which an overlay comes first.
type overlaid struct {
	standin.Store
	session *session
	objects overlay
}

// newWorldAfter is newWorld for the cluster as it would be.
func (s *session) newWorldAfter(instance *api.TemplateInstance, template *engine.Template) *world {
	w := s.newWorld(instance, template)
	// A rollout's plan knows nothing of what other instances will do, and its ID must be the controller's.
	if given := s.templates[engine.TemplateKey(w.Owner)]; given == nil || given.Spec.Rollout == nil {
		w.Store = overlaid{Store: w.Store, session: s, objects: s.rendered}
	}
	w.Store = overlaid{Store: w.Store, session: s, objects: s.input}
	return w
}

// Namespaced also knows a kind whose CRD is yet to be applied.
func (o overlaid) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	namespaced, err := o.Store.Namespaced(kind)
	if errors.Is(err, object.ErrUnknownKind) && len(o.objects[kind.GroupKind()]) > 0 {
		return true, nil
	}
	return namespaced, err
}

func (o overlaid) Read(ref object.Ref, purpose standin.Purpose) ([]*unstructured.Unstructured, error) {
	ofKind := o.objects[ref.GVK().GroupKind()]
	if _, covered := ofKind[ref.ID()]; covered {
		return o.readCovered(ref.ID(), ofKind)
	}
	found, err := o.Store.Read(ref, purpose)
	if ref.Name != "" || len(ofKind) == 0 || err != nil && !errors.Is(err, object.ErrUnknownKind) {
		return found, err
	}
	found = slices.DeleteFunc(found, func(u *unstructured.Unstructured) bool {
		_, covered := ofKind[object.RefTo(u).ID()]
		return covered
	})
	for id, u := range ofKind {
		if u != nil && engine.Asks(ref, object.RefTo(u)) {
			covered, err := o.readCovered(id, ofKind)
			if err != nil {
				return nil, err
			}
			found = append(found, covered...)
		}
	}
	return found, nil
}

func (o overlaid) readCovered(id object.ID, ofKind map[object.ID]*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	if o.session.used[id] = true; ofKind[id] == nil {
		return nil, nil
	}
	applied, _, err := o.session.afterApply(ofKind[id])
	return []*unstructured.Unstructured{applied}, err
}

// afterApply returns an object with what the server has added to the live one, such as a status and the UID that digests are salted with.
func (s *session) afterApply(given *unstructured.Unstructured) (applied *unstructured.Unstructured, changes bool, err error) {
	ref := object.RefTo(given)
	found, err := s.cluster.Read(ref)
	if apierrors.IsForbidden(err) || errors.Is(err, object.ErrUnknownKind) {
		err = nil
	}
	if len(found) == 0 {
		return given.DeepCopy(), true, err
	}
	base := found[0].DeepCopy().Object
	if id := ref.ID(); id.Is("", "ConfigMap") || id.Is("", "Secret") {
		// The server adds no key, so one that the input lacks is meant to go.
		delete(base, "data")
		delete(base, "binaryData")
	}
	sent := given.DeepCopy().Object
	delete(sent, "status")
	applied = &unstructured.Unstructured{Object: merged(base, sent)}
	applied.SetUID(found[0].GetUID())
	return applied, !reflect.DeepEqual(applied, found[0]), nil
}

func merged(base, over map[string]any) map[string]any {
	all := maps.Clone(base)
	for name, value := range over {
		under, wasMap := base[name].(map[string]any)
		if members, isMap := value.(map[string]any); isMap && wasMap {
			value = merged(under, members)
		}
		if value != nil {
			all[name] = value
		}
	}
	return all
}
