package policy

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// childrenPolicy comes with the manifests, which cannot know the flags.
	childrenPolicy = "templet-children"
	exemptByFlags  = "not-exempt-by-flags"
)

// exemptFromChildren owns one match condition of that policy. It writes nothing while no flag exempts anyone.
func (e *Enforcer) exemptFromChildren(ctx context.Context) error {
	current, err := e.policy(childrenPolicy)
	if current == nil {
		return err
	}
	var wanted []admissionv1.MatchCondition
	if len(e.Exempt.Users)+len(e.Exempt.Groups) > 0 {
		wanted = append(wanted, admissionv1.MatchCondition{Name: exemptByFlags, Expression: e.Exempt.Condition()})
	}
	ours := slices.DeleteFunc(current.Spec.MatchConditions, func(condition admissionv1.MatchCondition) bool { return condition.Name != exemptByFlags })
	if slices.Equal(ours, wanted) {
		return nil
	}
	return e.apply(ctx, &admissionv1.ValidatingAdmissionPolicy{
		TypeMeta:   current.TypeMeta,
		ObjectMeta: metav1.ObjectMeta{Name: childrenPolicy, UID: current.UID},
		Spec:       admissionv1.ValidatingAdmissionPolicySpec{MatchConditions: wanted},
	})
}
