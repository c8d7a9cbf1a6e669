package execute

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/apply/plan"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

// runOne carries out any action but an apply.
func (b batch) runOne(ctx context.Context, action plan.Action) plan.Result {
	t, err := b.targetOf(action)
	switch {
	case errors.Is(err, object.ErrUnknownKind), err == nil && t.resource.Namespaced && t.ref.Namespace == "":
		return plan.Result{Action: action, Reading: &plan.Reading{}}
	case err != nil:
		return failed(action, api.ReasonDeletionBlocked, err, plan.StopsStage)
	}
	var result plan.Result
	switch action.Verb {
	case plan.Inspect:
		if result.Inspection, err = b.inspect(ctx, t); err != nil {
			return failed(action, api.ReasonDeletionBlocked, fmt.Errorf("looking for what would go with it: %w", err), plan.StopsPruning)
		}
	case plan.Mark:
		result.Reading, err = b.mark(ctx, t)
	case plan.Release:
		result.Reading, err = b.release(ctx, t)
	case plan.Delete:
		result.Reading, err = b.delete(ctx, t)
	default:
		result.Reading, err = b.read(ctx, t)
	}
	if result.Action = action; err != nil {
		return b.refused(ctx, t, err)
	}
	return result
}

func failed(action plan.Action, reason string, err error, stops plan.Stops) plan.Result {
	return plan.Result{Action: action, Failure: &plan.Failure{Ref: action.Object.Ref, Reason: reason, Err: err, Stops: stops, OverQuota: exceedsQuota(err)}}
}

// refused turns the server's refusal into a result.
func (b batch) refused(ctx context.Context, t target, err error) plan.Result {
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return plan.Result{Action: t.Action, NamespaceGoing: true}
	}
	if t.Reason == plan.NotRendered && rbac.Denied(err) {
		if neverCreated(t.Object) {
			return plan.Result{Action: t.Action, Reading: &plan.Reading{}}
		}
		if b.namespaceGoing(ctx, t.ref.Namespace) {
			return plan.Result{Action: t.Action, NamespaceGoing: true}
		}
	}
	if err = rbac.WithRule(err, t.resource.GroupResource(), rbac.RenderVerbs); t.Verb == plan.Mark {
		err = fmt.Errorf("updating its marks: %w", err)
	}
	return failed(t.Action, api.ReasonApplyFailed, err, stopsOf(t.Action, err))
}

// neverCreated tells an object that could not be created, and must not hold its
// instance, from one that a starting server refuses to show for a moment.
func neverCreated(o *plan.Object) bool {
	return o.Entry.State() == inventory.Planned && o.Live == nil && apierrors.IsForbidden(o.CacheErr)
}

// namespaceGoing asks the server, because a cache that lacks a namespace may only be behind.
func (b batch) namespaceGoing(ctx context.Context, name string) bool {
	if name == "" {
		return false
	}
	namespace, err := b.Client.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, name, metav1.GetOptions{})
	return apierrors.IsNotFound(err) || err == nil && namespace.GetDeletionTimestamp() != nil
}

func (b batch) read(ctx context.Context, t target) (*plan.Reading, error) {
	live, err := t.client.Get(ctx, t.ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &plan.Reading{}, nil
	}
	if err != nil {
		return nil, err
	}
	return b.reading(t, live), nil
}

func (b batch) reading(t target, live *unstructured.Unstructured) *plan.Reading {
	return &plan.Reading{Object: live, OtherOwner: b.otherOwner(object.MarksOf(live), t.ref.ID())}
}

// otherOwner names the instance that the marks point to, if its inventory agrees.
func (b batch) otherOwner(marks object.Marks, id object.ID) string {
	for _, ref := range []string{marks.LabelledRef, marks.InstanceRef} {
		other := b.instance(ref)
		if other == nil && b.snapshot.Owner.Kinds.MayHide(object.ParseKey(ref)) {
			// Its inventory cannot be read, so its marks are believed.
			return ref
		}
		if other == nil || other.UID == b.snapshot.Owner.UID {
			continue
		}
		if inventory.Lists(other.Status.RenderedResources, id) {
			return ref
		}
	}
	return ""
}

func (b batch) instance(ref string) *api.TemplateInstance {
	return b.Cluster.Instance(object.ParseKey(ref))
}

// delete returns a reading when the object is not the one that the plan saw.
func (b batch) delete(ctx context.Context, t target) (*plan.Reading, error) {
	// A cache may still show an object from before its kind lost its namespaces. Its name now leads to another.
	if t.Object.Reading == nil && t.ref.Namespace != "" && !t.resource.Namespaced {
		return b.read(ctx, t)
	}
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &t.UID}, PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if t.Foreground {
		options.PropagationPolicy = new(metav1.DeletePropagationForeground)
	}
	// A cache may lag behind a new policy. A reading does not, and a busy object would keep failing this check.
	if t.Object.Reading == nil {
		options.Preconditions.ResourceVersion = &t.Object.Live.ResourceVersion
	}
	err := t.client.Delete(ctx, t.ref.Name, options)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return b.read(ctx, t)
	}
	return nil, err
}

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
