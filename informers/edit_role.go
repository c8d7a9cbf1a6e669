package informers

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

// decodedRole spares each read the decoding of a role that seldom changes.
type decodedRole struct {
	live  *object.Live
	rules rbac.Rules
}

// Each served kind changes the role. So a reader follows only its rules for one API group, under a name that no object can have.
const groupInRole = "group/"

// EditRules returns the rules of the ClusterRole edit, and tells of a change in those for an API group. A missing role has none.
func (s *Subscription) EditRules(group string) (rbac.Rules, error) {
	live, err := s.view(sourceWatch(rbac.EditRole()), types.NamespacedName{Name: groupInRole + group}).get(keyOf(rbac.EditRole()))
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
		role = &decodedRole{live: live, rules: rulesOf(live)}
		s.hub.editRole.Store(role)
	}
	return role.rules, nil
}

func rulesOf(role *object.Live) rbac.Rules {
	if role == nil {
		return nil
	}
	return rbac.RulesOf(&unstructured.Unstructured{Object: role.Content()})
}

// editRoleChanged tells those who follow a group whose rules differ.
func (h *Hub) editRoleChanged(shared *sharedWatch, change Change) {
	h.mu.Lock()
	followers := map[string][]*Subscription{}
	for target, subscriptions := range shared.dependants {
		if group, isGroup := strings.CutPrefix(target.Name, groupInRole); isGroup {
			followers[group] = slices.Clone(subscriptions)
		}
	}
	h.mu.Unlock()
	before, after := rulesOf(change.Previous), rulesOf(change.Next)
	for group, subscriptions := range followers {
		if equality.Semantic.DeepEqual(rulesFor(group, before), rulesFor(group, after)) {
			continue
		}
		for _, subscription := range subscriptions {
			subscription.notify(change)
		}
	}
}

func rulesFor(group string, rules rbac.Rules) rbac.Rules {
	return slices.DeleteFunc(slices.Clone(rules), func(rule rbacv1.PolicyRule) bool {
		return !slices.Contains(rule.APIGroups, group) && !slices.Contains(rule.APIGroups, rbacv1.APIGroupAll)
	})
}

// CheckEditRole implements resolve.Reader.
func (r *Sources) CheckEditRole(ref object.Ref) error {
	resource, err := r.subscription.Resource(ref.GVK())
	if err != nil {
		return err
	}
	rules, err := r.subscription.EditRules(resource.Group)
	if err != nil {
		return err
	}
	return rbac.CheckRead(rules, resource, ref)
}
