package offline

import (
	"cmp"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// reader is the resolve.Reader of one instance. It notes what it did not find.
type reader struct {
	cluster *cluster
	misses  map[miss]bool
}

// miss has no name for a list that came out empty.
type miss struct{ kind, name string }

func (r *reader) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	return !r.cluster.scopes.clusterScoped(kind), nil
}

func (r *reader) Get(ref object.Ref) (*unstructured.Unstructured, error) {
	e := r.cluster.find(ref)
	if e == nil {
		r.misses[miss{kind: ref.Kind, name: ref.Name}] = true
		return nil, nil
	}
	return e.stored.DeepCopy(), nil
}

func (r *reader) List(kind schema.GroupVersionKind, namespace string) (objects []*unstructured.Unstructured, err error) {
	for _, e := range r.cluster.ofKind(kind.Group, kind.Kind) {
		if namespace == "" || e.ref.Namespace == namespace {
			objects = append(objects, e.stored.DeepCopy())
		}
	}
	if len(objects) == 0 {
		r.misses[miss{kind: kind.Kind}] = true
	}
	return objects, nil
}

func (r *reader) Namespaces(selector labels.Selector) (names []string, err error) {
	for _, e := range r.cluster.ofKind("", "Namespace") {
		if e.stored.GetDeletionTimestamp() == nil && selector.Matches(labels.Set(e.stored.GetLabels())) {
			names = append(names, e.ref.Name)
		}
	}
	return names, nil
}

// missed reports whether a source was asked for and is not in the input.
func (r *reader) missed(source *api.ValueSource) bool {
	switch {
	case source == nil:
		return false
	case source.SecretKeyRef != nil:
		return r.misses[miss{kind: "Secret", name: source.SecretKeyRef.Name}]
	case source.ConfigMapKeyRef != nil:
		return r.misses[miss{kind: "ConfigMap", name: source.ConfigMapKeyRef.Name}]
	}
	return r.misses[miss{kind: source.ObjectFieldRef.Kind, name: source.ObjectFieldRef.Name}]
}

// runtimePath finds the fields that no manifest has.
var runtimePath = regexp.MustCompile(`\bstatus\b|\b(uid|resourceVersion|generation|creationTimestamp)\b`)

// readsRuntimeValue reports whether a source may be filled in by the server or a controller.
// Only of these few kinds is it known that the rest stays as it was written.
func readsRuntimeValue(source *api.ValueSource) bool {
	if source == nil || source.ObjectFieldRef == nil {
		return false
	}
	asWritten := []string{"ConfigMap", "Secret", "Namespace", api.KindTemplate, api.KindInstance}
	return runtimePath.MatchString(source.ObjectFieldRef.JSONPath) || !slices.Contains(asWritten, source.ObjectFieldRef.Kind)
}

// readsToken reports whether a source is a Secret that Kubernetes has yet to fill.
func (p *pass) readsToken(source *api.ValueSource) bool {
	if source == nil || source.SecretKeyRef == nil {
		return false
	}
	key := source.SecretKeyRef
	secret := p.cluster.find(object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: cmp.Or(key.Namespace, p.instance.Namespace), Name: key.Name})
	return secret != nil && secret.stored.Object["type"] == string(corev1.SecretTypeServiceAccountToken) && secret.stored.Object["data"] == nil
}
