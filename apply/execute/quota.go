package execute

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/templet-io/templet/apply/quota"
	"github.com/templet-io/templet/internal/rbac"
)

var requestedOfQuota = regexp.MustCompile(`is forbidden: exceeded quota: \S+, requested: (\S+), used: `)

// fitsOnceReplaced judges a create that a quota has refused, since the server counts the new object on top of the old one.
// Quotas come last in admission, so all else has passed. The server names only the first that is exceeded, so all are read.
func (w *write) fitsOnceReplaced(ctx context.Context, refusal error) error {
	quotas, err := listAs[corev1.ResourceQuota](ctx, w.batch, "resourcequotas", w.ref.Namespace)
	if err != nil {
		return fmt.Errorf("%s, and whether it fits without the old one is not known: %w", refusal.Error(), err)
	}
	replacement := quota.Replacement{Resource: w.resource.GroupResource(), Old: w.Object.Reading.Object, New: w.body, Requested: requestedIn(refusal)}
	return replacement.Check(quotas)
}

func requestedIn(refusal error) corev1.ResourceList {
	requested := corev1.ResourceList{}
	for pair := range strings.SplitSeq(requestedOfQuota.FindStringSubmatch(refusal.Error())[1], ",") {
		name, text, _ := strings.Cut(pair, "=")
		if amount, err := resource.ParseQuantity(text); err == nil {
			requested[corev1.ResourceName(name)] = amount
		}
	}
	return requested
}

// listAs lists a kind of the core group.
func listAs[T any](ctx context.Context, b batch, plural, namespace string) ([]T, error) {
	served := corev1.SchemeGroupVersion.WithResource(plural)
	list, err := b.Client.Resource(served).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, rbac.WithRule(err, served.GroupResource(), "list")
	}
	items := make([]T, len(list.Items))
	for i := range list.Items {
		if items[i], err = typed[T](&list.Items[i]); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func typed[T any](u *unstructured.Unstructured) (into T, err error) {
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &into)
	return into, err
}
