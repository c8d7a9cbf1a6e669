package resolve

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/templet-io/templet/api"
)

// remedyForLoss says how to get back a source whose value no defaultValue may replace.
// It is empty where the fallback is harmless: it would take the place of no password, and hide no revoked grant.
func (r *resolver) remedyForLoss(source *api.ValueSource, failure *sourceError) string {
	switch {
	case !r.hasRead(source):
		return ""
	case failure.fallback == api.FallbackAccessDenied:
		return "grant the read again"
	case source.SecretKeyRef != nil, source.ObjectFieldRef != nil && source.ObjectFieldRef.Kind == "Secret" && source.ObjectFieldRef.APIVersion == "v1":
		return "restore the Secret"
	}
	return ""
}

// hasRead asks the status, which keeps the last parameters that resolved through failures and restarts.
func (r *resolver) hasRead(source *api.ValueSource) bool {
	return slices.ContainsFunc(r.Instance.Status.ResolvedParameters, func(last api.ResolvedParameter) bool {
		return last.ValueFrom != nil && !last.UsedDefault && equality.Semantic.DeepEqual(r.spelledOut(*last.ValueFrom), r.spelledOut(*source))
	})
}

// spelledOut fills in the namespace that a source defaults to, so that naming it makes no other source.
func (r *resolver) spelledOut(source api.ValueSource) api.ValueSource {
	if field := source.ObjectFieldRef; field != nil && field.Name == "" {
		// Such a list covers the whole cluster.
		return source
	}
	return within(source, r.Instance.Namespace)
}
