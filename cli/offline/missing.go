package offline

import (
	"cmp"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// miss has no name for a list that came out empty.
type miss struct{ kind, name string }

// missed reports whether a source was asked for and is not in the input.
func (p *pass) missed(source *api.ValueSource) bool {
	switch {
	case source == nil:
		return false
	case source.SecretKeyRef != nil:
		return p.misses[miss{kind: "Secret", name: source.SecretKeyRef.Name}]
	case source.ConfigMapKeyRef != nil:
		return p.misses[miss{kind: "ConfigMap", name: source.ConfigMapKeyRef.Name}]
	}
	return p.misses[miss{kind: source.ObjectFieldRef.Kind, name: source.ObjectFieldRef.Name}]
}

// runtimePath finds the fields that no manifest has.
var runtimePath = regexp.MustCompile(`\bstatus\b|\b(uid|resourceVersion|generation|creationTimestamp)\b`)

// readsRuntimeValue reports whether a source may be filled in by the server or a controller.
// Only of these few kinds is it known that the rest stays as it was written.
func (p *pass) readsRuntimeValue(source *api.ValueSource) bool {
	if source == nil || source.ObjectFieldRef == nil {
		return false
	}
	asWritten := []string{"ConfigMap", "Secret", "Namespace", api.KindTemplate, api.KindInstance}
	field := source.ObjectFieldRef
	isOffered := p.session.offeringOf(object.Ref{APIVersion: field.APIVersion, Kind: field.Kind}) != nil
	return runtimePath.MatchString(field.JSONPath) || !isOffered && !slices.Contains(asWritten, field.Kind)
}

// readsToken reports whether a source is a Secret that Kubernetes has yet to fill.
func (p *pass) readsToken(source *api.ValueSource) bool {
	if source == nil || source.SecretKeyRef == nil {
		return false
	}
	key := source.SecretKeyRef
	secret := p.cluster.find(object.Ref{APIVersion: "v1", Kind: "Secret", Namespace: cmp.Or(key.Namespace, p.Owner.Namespace), Name: key.Name})
	return secret != nil && secret.stored.Object["type"] == string(corev1.SecretTypeServiceAccountToken) && secret.stored.Object["data"] == nil
}
