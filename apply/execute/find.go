package execute

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

// Find reads an object. Without a name it reads those of a kind that carry the marks of the snapshot's instance, or of an earlier one of its name.
func (e Executor) Find(ctx context.Context, snapshot *plan.Snapshot, ref object.Ref) (found []*plan.Reading, err error) {
	resource, err := e.Cluster.Resource(ref.GVK())
	if errors.Is(err, object.ErrUnknownKind) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !resource.Namespaced {
		ref.Namespace = ""
	}
	b, t := newBatch(e, snapshot), target{ref: ref, client: e.Client.Resource(resource.GroupVersionResource).Namespace(ref.Namespace)}
	if ref.Name != "" {
		var reading *plan.Reading
		if reading, err = b.read(ctx, t); err == nil && reading.Object != nil {
			found = append(found, reading)
		}
	} else if list, listErr := t.client.List(ctx, metav1.ListOptions{LabelSelector: snapshot.Owner.Selector()}); listErr != nil {
		err = listErr
	} else {
		for i := range list.Items {
			t.ref = object.RefTo(&list.Items[i])
			found = append(found, b.reading(t, &list.Items[i]))
		}
	}
	// The apply of a new object says which grant is missing.
	if rbac.Denied(err) && !snapshot.IsApplied(ref.ID()) {
		return nil, nil
	}
	return found, rbac.WithRule(err, resource.GroupResource(), rbac.RenderVerbs)
}
