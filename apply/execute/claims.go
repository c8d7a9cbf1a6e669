package execute

import (
	"context"
	"regexp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/apply/plan"
)

// smallClaims returns the claims of an applied StatefulSet that ask for less than their template. Kubernetes never resizes them.
func (w *write) smallClaims(ctx context.Context) (small []plan.SmallClaim) {
	if !w.ref.ID().IsStatefulSet() || w.Reason != plan.Changed {
		return nil
	}
	set, err := typed[appsv1.StatefulSet](w.body)
	if err != nil || len(set.Spec.VolumeClaimTemplates) == 0 {
		return nil
	}
	// The apply has succeeded, and a warning that cannot be given must not fail it.
	claims, _ := listAs[corev1.PersistentVolumeClaim](ctx, w.batch, claimKind.Resource.Resource, w.ref.Namespace)
	for _, template := range set.Spec.VolumeClaimTemplates {
		madeFromIt := regexp.MustCompile("^" + regexp.QuoteMeta(template.Name+"-"+w.ref.Name) + `-\d+$`)
		wanted := template.Spec.Resources.Requests.Storage()
		for _, claim := range claims {
			size := claim.Spec.Resources.Requests.Storage()
			isSmall := size.Cmp(*wanted) < 0 && claim.Status.Capacity.Storage().Cmp(*wanted) < 0
			if isSmall && madeFromIt.MatchString(claim.Name) {
				small = append(small, plan.SmallClaim{Namespace: claim.Namespace, Name: claim.Name, Size: size.String(), Wanted: wanted.String()})
			}
		}
	}
	return small
}
