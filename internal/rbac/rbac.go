// Package rbac recognises a missing grant, and says which rule would cure it.
package rbac

import (
	"fmt"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/api"
)

// AggregationLabel adds a ClusterRole's rules to the controller's.
const AggregationLabel = api.Group + "/aggregate-to-templet"

// The verbs that the controller needs on a kind that it reads, or renders.
const (
	ReadVerbs   = "get, list, watch"
	RenderVerbs = ReadVerbs + ", create, patch, delete"
)

// Denied tells a missing grant from the other refusals that are Forbidden.
func Denied(err error) bool {
	return apierrors.IsForbidden(err) && authorizersWords.MatchString(err.Error())
}

// A webhook may refuse with the same code, and say that some "field" cannot change.
var authorizersWords = regexp.MustCompile(`User ".*" cannot `)

// WithRule adds the rule that would cure it to an RBAC denial of the controller.
func WithRule(err error, resource schema.GroupResource, verbs string) error {
	if !Denied(err) {
		return err
	}
	return fmt.Errorf("%w; %s", err, Remedy(resource, verbs))
}

// Remedy says how to grant the controller some verbs.
func Remedy(resource schema.GroupResource, verbs string) string {
	return fmt.Sprintf(`add the rule {apiGroups: [%q], resources: [%q], verbs: [%s]} to a ClusterRole labelled %s: "true"`,
		resource.Group, resource.Resource, verbs, AggregationLabel)
}
