package diff

import (
	"cmp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/engine/preview"
	"github.com/templet-io/templet/internal/object"
)

// readers has the instances by what their parameters read. An empty name or namespace stands for any.
type readers map[object.ID][]key

func (r readers) add(instance *api.TemplateInstance, sources []api.ValueSource) {
	for _, source := range sources {
		for _, id := range sourcesOf(source, instance.Namespace) {
			r[id] = append(r[id], object.KeyOf(instance))
		}
	}
}

// of may name an instance that turns out not to read the object.
func (r readers) of(id object.ID) (found []key) {
	for _, namespace := range slices.Compact([]string{id.Namespace, ""}) {
		for _, name := range []string{id.Name, ""} {
			found = append(found, r[object.ID{Group: id.Group, Kind: id.Kind, Namespace: namespace, Name: name}]...)
		}
	}
	return found
}

func sourcesOf(source api.ValueSource, home string) []object.ID {
	switch {
	case source.SecretKeyRef != nil:
		return []object.ID{{Kind: "Secret", Namespace: cmp.Or(source.SecretKeyRef.Namespace, home), Name: source.SecretKeyRef.Name}}
	case source.ConfigMapKeyRef != nil:
		return []object.ID{{Kind: "ConfigMap", Namespace: cmp.Or(source.ConfigMapKeyRef.Namespace, home), Name: source.ConfigMapKeyRef.Name}}
	case source.ObjectFieldRef == nil:
		return nil
	}
	// It may be cluster-scoped, or be listed in many namespaces.
	field := source.ObjectFieldRef
	ids := []object.ID{object.Ref{APIVersion: field.APIVersion, Kind: field.Kind, Name: field.Name}.ID()}
	if field.NamespaceSelector != nil {
		ids = append(ids, object.ID{Kind: "Namespace"})
	}
	return ids
}

// takeSource has an object of the input read in place of the live one, and previews its readers if that changes it.
func (s *session) takeSource(u *unstructured.Unstructured) error {
	ref := object.RefTo(u)
	s.input.put(ref, u)
	readers, err := s.readersOf(ref)
	if len(readers) == 0 {
		return err
	}
	s.used[ref.ID()] = true
	_, changes, err := s.afterApply(u)
	if changes {
		s.enqueue(readers...)
	}
	return err
}

// followSource is takeSource for an object that an instance would write or delete.
func (s *session) followSource(change preview.ObjectChange) error {
	readers, err := s.readersOf(change.Ref)
	if len(readers) == 0 || change.After == nil && change.Verb != plan.Delete {
		return err
	}
	var u *unstructured.Unstructured
	if change.After != nil {
		u = (&unstructured.Unstructured{Object: change.After}).DeepCopy()
		u.SetNamespace(change.Ref.Namespace)
	}
	if s.rendered.put(change.Ref, u) {
		s.enqueue(readers...)
	}
	return nil
}

// readersOf returns the live instances that may read an object. For a caller who may not list
// every kind of them in all namespaces, it also looks in the object's own.
func (s *session) readersOf(ref object.Ref) ([]key, error) {
	everywhere, err := s.readersIn("")
	var nearby readers
	if apierrors.IsForbidden(err) {
		nearby, err = s.readersIn(ref.Namespace)
	}
	return append(everywhere.of(ref.ID()), nearby.of(ref.ID())...), unlessRefused(err)
}

type listedReaders struct {
	readers
	err error
}

func (s *session) readersIn(namespace string) (readers, error) {
	listed, known := s.readers[namespace]
	if !known {
		instances, err := s.cluster.Instances(s.ctx, namespace)
		listed = listedReaders{readers: readers{}, err: err}
		for _, instance := range instances {
			// Of a Template that cannot be read, nothing is previewed.
			template, _ := s.cluster.Followed(instance)
			listed.add(instance, template.SourcesOf(instance))
		}
		s.readers[namespace] = listed
	}
	return listed.readers, listed.err
}
