package instance

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/internal/object"
)

const (
	conflictRetries = 4
	// largeInventory is where one status write costs the server tens of milliseconds.
	largeInventory = 500
	maxRest        = time.Second
)

var errOutdated = errors.New("the instance changed during the pass")

// update is an apply pass's part of the status: everything but the outputs and health.
type update struct {
	uid types.UID
	// basis is the inventory that the pass started from. Writing over any other
	// would forget objects.
	basis  []api.RenderedResource
	status *api.InstanceStatus
}

func instancesIn(client dynamic.Interface, namespace string) dynamic.ResourceInterface {
	return client.Resource(ownapi.Resource(api.ResourceInstances)).Namespace(namespace)
}

// refreshOutputs is the fast path: no read, no render, and one write or none.
func (r *Reconciler) refreshOutputs(ctx context.Context, k object.Key) work.Next {
	state := r.state(k)
	if state == nil {
		r.backlog.take(k)
		r.backlog.settle(k)
		return work.Next{}
	}
	state.writing.Lock()
	rest := time.Until(state.restUntil)
	state.writing.Unlock()
	if rest > 0 {
		return work.Next{After: rest}
	}
	if err := r.writeStatus(ctx, r.config.OutputsClient, k, state, nil); err != nil {
		if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && ctx.Err() == nil {
			klog.ErrorS(err, "Could not write outputs", "instance", k)
		}
		return work.Next{Retry: true}
	}
	return work.Next{}
}

// writeStatus is the only writer of an instance's status. It joins the update,
// if any, with fresh outputs, and writes when that differs from the newest
// status known, our own last write included.
func (r *Reconciler) writeStatus(ctx context.Context, client dynamic.Interface, k object.Key, state *state, update *update) (err error) {
	state.writing.Lock()
	defer state.writing.Unlock()
	instances := instancesIn(client, k.Namespace)
	var refreshed bool
	for range conflictRetries {
		r.backlog.take(k)
		if refreshed, err = r.writeOnce(ctx, instances, k, state, update); !apierrors.IsConflict(err) {
			break
		}
		if latest, readErr := instances.Get(ctx, k.Name, metav1.GetOptions{}); readErr == nil {
			r.takeRead(k, latest)
		}
	}
	if err != nil {
		// The caches may have been read for events that are now in no write.
		if update != nil {
			r.OutputsQueue.Add(k)
		}
		return err
	}
	if since, known := r.backlog.settle(k); known && refreshed {
		r.config.Metrics.OutputRefresh.Observe(time.Since(since).Seconds())
	}
	return nil
}

func (r *Reconciler) writeOnce(ctx context.Context, instances dynamic.ResourceInterface, k object.Key, state *state, update *update) (refreshed bool, err error) {
	if state.unsure {
		// The watch may lag, and a status that equals the cached one would not be written.
		latest, err := instances.Get(ctx, k.Name, metav1.GetOptions{})
		if err == nil {
			r.takeRead(k, latest)
		} else if !apierrors.IsNotFound(err) {
			return false, err
		}
		state.unsure = false
	}
	instance := r.config.Instances.Get(k)
	if update != nil && (instance == nil || instance.UID != update.uid || !slices.Equal(instance.Status.RenderedResources, update.basis)) {
		return false, errOutdated
	}
	if instance == nil {
		return false, nil
	}
	status := withUpdate(instance.Status, update)
	r.refresh(k, instance, &status, state, update != nil)
	if sameStatus(instance.Status, status) {
		return false, nil
	}
	start := time.Now()
	answer, err := ownapi.UpdateStatus(ctx, instances, api.KindInstance, instance.ObjectMeta, &status)
	r.config.Metrics.StatusWrite.Observe(start, err == nil)
	if err != nil {
		state.unsure = !apierrors.IsConflict(err)
		return false, err
	}
	r.config.Instances.Wrote(answer)
	r.afterWrite(k, &instance.Status, &status)
	if len(status.RenderedResources) >= largeInventory {
		// A pause as long as the write leaves the server to the children, and gathers their changes.
		state.restUntil = time.Now().Add(min(time.Since(start), maxRest))
	}
	r.config.Events.AnnounceFailures(api.KindInstance, &instance.ObjectMeta, instance.Status.Conditions, status.Conditions, api.ConditionReady, api.ConditionSynced)
	return !sameOutputs(instance.Status.Outputs, status.Outputs), nil
}

// refresh brings what the caches decide up to date in a status: the outputs and health.
func (r *Reconciler) refresh(k object.Key, instance *api.TemplateInstance, status *api.InstanceStatus, state *state, fromPass bool) {
	list := conditions.Of(&status.Conditions, status.ObservedGeneration)
	// The first pass to end writes the first of both. A revision that is being read wakes the instance.
	if _, unknown := r.followedBy(status); list.Get(api.ConditionReady).Type == "" || isPending(unknown) {
		return
	}
	r.setOutputs(instance, status, state)
	if fromPass || list.Get(api.ConditionHealthy).Type != "" {
		r.setHealth(k, instance, status, state)
		keepTransitionTimes(instance.Status.Conditions, status.Conditions, api.ConditionReady, api.ConditionStalled)
	}
	renderFailed := list.Get(api.ConditionRendered).Status == metav1.ConditionFalse
	news := !sameOutputs(instance.Status.Outputs, status.Outputs) || !slices.Equal(instance.Status.LiveValues, status.LiveValues)
	if news && readsChanged(r.templateOf(status), status.LiveValues, renderFailed, status.Outputs) {
		r.ApplyQueue.Add(k)
	}
}

// takeRead leaves the news of a deletion to the watch, which alone is sure to show
// the short-lived finalizer of a delete with --cascade=orphan.
func (r *Reconciler) takeRead(k object.Key, latest *unstructured.Unstructured) {
	if known := r.config.Instances.Get(k); latest.GetDeletionTimestamp() == nil || known != nil && known.DeletionTimestamp != nil {
		r.config.Instances.Read(latest)
	}
}

// withUpdate returns a status whose conditions the caller may change.
func withUpdate(current api.InstanceStatus, update *update) api.InstanceStatus {
	status := current
	if update == nil {
		status.Conditions = slices.Clone(current.Conditions)
		return status
	}
	status = *update.status
	status.Outputs, status.OutputsObservedAt = current.Outputs, current.OutputsObservedAt
	status.Conditions, status.Turn = slices.Clone(status.Conditions), mergeTurn(current.Turn, status.Turn)
	for _, own := range []string{api.ConditionOutputsResolved, api.ConditionHealthy} {
		meta.RemoveStatusCondition(&status.Conditions, own)
		if condition := meta.FindStatusCondition(current.Conditions, own); condition != nil {
			status.Conditions = append(status.Conditions, *condition)
		}
	}
	// New inputs, or a new timeout, get the whole of it.
	restarts := status.InputsDigest != current.InputsDigest || !equality.Semantic.DeepEqual(status.HealthTimeout, current.HealthTimeout)
	if healthy := meta.FindStatusCondition(status.Conditions, api.ConditionHealthy); restarts && healthy != nil && healthy.Status != metav1.ConditionTrue {
		healthy.Status, healthy.Reason, healthy.LastTransitionTime = metav1.ConditionUnknown, api.ReasonProgressing, conditions.Now()
	}
	keepOrder(current.Conditions, status.Conditions)
	return status
}

// keepOrder puts the conditions in the order that they are stored in, with new ones last, so that order alone causes no write.
func keepOrder(stored, conditions []metav1.Condition) {
	place := func(condition metav1.Condition) int {
		if at := slices.IndexFunc(stored, func(other metav1.Condition) bool { return other.Type == condition.Type }); at >= 0 {
			return at
		}
		return len(stored)
	}
	slices.SortStableFunc(conditions, func(a, b metav1.Condition) int { return place(a) - place(b) })
}

// sameStatus compares the two large fields without reflection.
func sameStatus(a, b api.InstanceStatus) bool {
	if !sameOutputs(a.Outputs, b.Outputs) || !slices.Equal(a.RenderedResources, b.RenderedResources) {
		return false
	}
	a.Outputs, b.Outputs, a.RenderedResources, b.RenderedResources = nil, nil, nil, nil
	return equality.Semantic.DeepEqual(a, b)
}
