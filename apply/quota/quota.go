// Package quota tells whether an object fits in its namespace's quotas once the one that it replaces is gone.
// It makes no request. Where it cannot tell, it errs towards no.
package quota

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Replacement is a live object, and the one that is to take its name.
type Replacement struct {
	Resource schema.GroupResource
	Old, New *unstructured.Unstructured
	// Requested is what the server is known to charge for the new one, with its defaults and what webhooks add.
	Requested corev1.ResourceList
}

// Check names the first quota that has no room for the new object.
func (r Replacement) Check(quotas []corev1.ResourceQuota) error {
	old, next, err := r.usages()
	if err != nil {
		return err
	}
	maps.Copy(next.amounts, r.Requested)
	for _, quota := range quotas {
		scoped := len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil
		if scoped && next.scope == nil {
			continue
		}
		// The old object may be outside of a scope that the new one is in.
		freesItsShare := !scoped || *old.scope == *next.scope
		for _, name := range slices.Sorted(maps.Keys(quota.Status.Hard)) {
			requested, used, hard := next.amounts[name], quota.Status.Used[name].DeepCopy(), quota.Status.Hard[name]
			if freesItsShare {
				used.Sub(old.amounts[name])
			}
			total := used.DeepCopy()
			total.Add(requested)
			if !requested.IsZero() && total.Cmp(hard) > 0 {
				return fmt.Errorf("exceeded quota: %s, requested: %s=%s, used without the old object: %s, limited: %s", quota.Name, name, &requested, &used, &hard)
			}
		}
	}
	return nil
}
