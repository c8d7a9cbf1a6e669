package offline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// load makes the cluster of the input. It is called again when another kind has become known.
func (s *Session) load(ctx context.Context) {
	s.input, s.inputProblems = &cluster{index: map[object.ID]int{}, scopes: scopes{}}, nil
	for _, document := range s.documents {
		s.input.scopes.learn(document.Object)
	}
	// The Templates come first, since they say how the objects of their kinds are admitted.
	for i, document := range s.documents {
		if s.loaded[i] == nil && document.Object.GroupVersionKind().Group == api.Group {
			s.loaded[i] = s.admit(ctx, s.named(document.Object, i), document)
			s.learn(s.loaded[i])
		}
	}
	for i, document := range s.documents {
		if last := s.loaded[i]; last == nil || last.offering != s.offeringOf(last.ref) {
			s.loaded[i] = s.admit(ctx, s.named(document.Object, i), document)
		}
		e := s.loaded[i]
		for _, refusal := range e.refusals {
			s.inputProblems = append(s.inputProblems, e.at(refusal.Field).Errorf("%s: %s", e.ref, refusal.Message))
		}
		if e.ref.ID().Group != api.Group && (e.ref.Kind == api.KindTemplate || e.ref.Kind == api.KindInstance) {
			s.inputProblems = append(s.inputProblems, e.at("apiVersion").Warnf("%s is ignored: its apiVersion is %s, not %s", e.ref, e.ref.APIVersion, api.GroupVersion))
		}
		s.addInput(e)
	}
	s.input.implyNamespaces()
}

// named gives an object the namespace and name that it would have in a cluster.
func (s *Session) named(written *unstructured.Unstructured, serial int) *unstructured.Unstructured {
	u := written.DeepCopy()
	u.SetNamespace(cmp.Or(u.GetNamespace(), s.options.Namespace))
	if s.input.scopes.clusterScoped(u.GroupVersionKind()) {
		u.SetNamespace("")
	}
	if u.GetName() == "" {
		u.SetName(fmt.Sprintf("%s%05d", u.GetGenerateName(), serial))
	}
	return u
}

// addInput accepts an object twice only when both say the same, as a manifest
// and its export do. The export is kept, since it also has a status.
func (s *Session) addInput(e *entry) {
	earlier := s.input.find(e.ref)
	if earlier == nil {
		s.input.put(e)
		return
	}
	if field := firstDifference(earlier.stored, e.stored); field != "" {
		s.inputProblems = append(s.inputProblems, e.at("").Errorf(
			"%s is also at %s, and the two differ in %s: keep one", e.ref, earlier.at(""), field))
	} else if e.stored.GetUID() != "" || earlier.stored.GetUID() == "" && earlier.stored.Object["status"] == nil {
		s.input.put(e)
	}
}

func firstDifference(a, b *unstructured.Unstructured) string {
	left, right := declared(a), declared(b)
	if left["status"] == nil || right["status"] == nil {
		left["status"], right["status"] = nil, nil
	}
	for _, field := range slices.Concat(slices.Sorted(maps.Keys(left)), slices.Sorted(maps.Keys(right))) {
		if !reflect.DeepEqual(left[field], right[field]) {
			return field
		}
	}
	return ""
}

// declared returns an object's fields without the server's bookkeeping.
func declared(u *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(u.Object)
	delete(fields, "metadata")
	if labels := u.GetLabels(); len(labels) > 0 {
		fields["metadata.labels"] = labels
	}
	annotations := u.GetAnnotations()
	if delete(annotations, corev1.LastAppliedConfigAnnotation); len(annotations) > 0 {
		fields["metadata.annotations"] = annotations
	}
	// The server gives every Namespace a spec, and every Secret a type.
	if id := object.RefTo(u).ID(); id.Is("", "Namespace") || id.Is("", "Secret") && fields["type"] == string(corev1.SecretTypeOpaque) {
		delete(fields, "spec")
		delete(fields, "type")
	}
	return fields
}
