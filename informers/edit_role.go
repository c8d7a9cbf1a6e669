package informers

import (
	"errors"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

// decodedRole spares each read the decoding of a role that seldom changes.
type decodedRole struct {
	live  *object.Live
	rules rbac.Rules
}

// EditRules returns the rules of the ClusterRole edit. A missing role has none.
func (s *Subscription) EditRules() (rbac.Rules, error) {
	live, err := s.Named(rbac.EditRole())
	switch {
	case errors.Is(err, object.ErrPending):
		return nil, err
	case err != nil:
		// It does not wrap the refusal, which a defaultValue would cover.
		cause := rbac.WithRule(err, rbacv1.Resource("clusterroles"), "list, watch").Error()
		return nil, fmt.Errorf("reading the ClusterRole edit, which says what a tenant may read: %s", cause)
	case live == nil:
		return nil, nil
	}
	role := s.hub.editRole.Load()
	if role == nil || role.live != live {
		role = &decodedRole{live: live, rules: rbac.RulesOf(&unstructured.Unstructured{Object: live.Content()})}
		s.hub.editRole.Store(role)
	}
	return role.rules, nil
}

// CheckEditRole implements resolve.Reader.
func (r *Sources) CheckEditRole(ref object.Ref) error {
	resource, err := r.subscription.Resource(ref.GVK())
	if err != nil {
		return err
	}
	rules, err := r.subscription.EditRules()
	if err != nil {
		return err
	}
	return rbac.CheckRead(rules, resource, ref)
}
