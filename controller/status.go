package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

const (
	conflictRetries = 4
	// largeInventory is where one status write costs the server tens of milliseconds.
	largeInventory = 500
	maxRest        = time.Second
)

var errOutdated = errors.New("the instance changed during the pass")

// report is an apply pass's part of the status: everything but the outputs.
type report struct {
	uid types.UID
	// basis is the inventory that the pass started from. Writing over any other
	// would forget objects.
	basis  []api.RenderedResource
	status *api.InstanceStatus
}

// refreshOutputs is the fast path: no read, no render, and one write or none.
func (c *controller) refreshOutputs(ctx context.Context, k key) next {
	state := c.instanceState(k)
	if state == nil {
		c.backlog.take(k)
		c.backlog.settle(k)
		return next{}
	}
	state.writing.Lock()
	rest := time.Until(state.restUntil)
	state.writing.Unlock()
	if rest > 0 {
		return next{after: rest}
	}
	if err := c.writeStatus(ctx, c.clients.outputs, k, state, nil); err != nil {
		if !apierrors.IsNotFound(err) && ctx.Err() == nil {
			klog.ErrorS(err, "Could not write outputs", "instance", k)
		}
		return next{retry: true}
	}
	return next{}
}

// writeStatus is the only writer of an instance's status. It joins the report,
// if any, with fresh outputs, and writes when that differs from the newest
// status known, our own last write included.
func (c *controller) writeStatus(ctx context.Context, client dynamic.Interface, k key, state *instanceState, report *report) (err error) {
	state.writing.Lock()
	defer state.writing.Unlock()
	instances := client.Resource(ownResource(api.ResourceInstances)).Namespace(k.Namespace)
	var refreshed bool
	for range conflictRetries {
		c.backlog.take(k)
		if refreshed, err = c.writeOnce(ctx, instances, k, state, report); !apierrors.IsConflict(err) {
			break
		}
		if latest, readErr := instances.Get(ctx, k.Name, metav1.GetOptions{}); readErr == nil {
			c.instances.Read(latest)
		}
	}
	if err != nil {
		// The caches may have been read for events that are now in no write.
		if report != nil {
			c.outputsQueue.Add(k)
		}
		return err
	}
	if since, known := c.backlog.settle(k); known && refreshed {
		c.metrics.OutputRefresh.Observe(time.Since(since).Seconds())
	}
	return nil
}

func (c *controller) writeOnce(ctx context.Context, instances dynamic.ResourceInterface, k key, state *instanceState, report *report) (refreshed bool, err error) {
	if state.unsure {
		// The watch may lag, and a status that equals the cached one would not be written.
		latest, err := instances.Get(ctx, k.Name, metav1.GetOptions{})
		if err == nil {
			c.instances.Read(latest)
		} else if !apierrors.IsNotFound(err) {
			return false, err
		}
		state.unsure = false
	}
	instance := c.instances.Get(k)
	if report != nil && (instance == nil || instance.UID != report.uid || !slices.Equal(instance.Status.RenderedResources, report.basis)) {
		return false, errOutdated
	}
	if instance == nil {
		return false, nil
	}
	status := withReport(instance.Status, report)
	c.setOutputs(instance, &status, state)
	if sameStatus(instance.Status, status) {
		return false, nil
	}
	start := time.Now()
	answer, err := updateStatus(ctx, instances, api.KindInstance, instance.ObjectMeta, &status)
	c.metrics.StatusWrite.Observe(start, err == nil)
	if err != nil {
		state.unsure = !apierrors.IsConflict(err)
		return false, err
	}
	c.instances.Wrote(answer)
	if len(status.RenderedResources) >= largeInventory {
		// A pause as long as the write leaves the server to the children, and gathers their changes.
		state.restUntil = time.Now().Add(min(time.Since(start), maxRest))
	}
	c.announceFailures(api.KindInstance, &instance.ObjectMeta, instance.Status.Conditions, status.Conditions, api.ConditionReady, api.ConditionSynced)
	return !sameOutputs(instance.Status.Outputs, status.Outputs), nil
}

// withReport returns a status whose conditions the caller may change.
func withReport(current api.InstanceStatus, report *report) api.InstanceStatus {
	status := current
	if report == nil {
		status.Conditions = slices.Clone(current.Conditions)
		return status
	}
	status = *report.status
	status.Outputs, status.OutputsObservedAt = current.Outputs, current.OutputsObservedAt
	isOutputs := func(condition metav1.Condition) bool { return condition.Type == api.ConditionOutputsResolved }
	status.Conditions = slices.DeleteFunc(slices.Clone(status.Conditions), isOutputs)
	if at := slices.IndexFunc(current.Conditions, isOutputs); at >= 0 {
		status.Conditions = slices.Insert(status.Conditions, min(at, len(status.Conditions)), current.Conditions[at])
	}
	return status
}

// sameStatus compares the two large fields without reflection.
func sameStatus(a, b api.InstanceStatus) bool {
	if !sameOutputs(a.Outputs, b.Outputs) || !slices.Equal(a.RenderedResources, b.RenderedResources) {
		return false
	}
	a.Outputs, b.Outputs, a.RenderedResources, b.RenderedResources = nil, nil, nil, nil
	return equality.Semantic.DeepEqual(a, b)
}

// updateStatus leaves out the spec, which the server would ignore.
func updateStatus(ctx context.Context, client dynamic.ResourceInterface, kind string, metadata metav1.ObjectMeta, status any) (*unstructured.Unstructured, error) {
	body := &unstructured.Unstructured{Object: map[string]any{"apiVersion": api.GroupVersion, "kind": kind}}
	for name, part := range map[string]any{"metadata": &metadata, "status": status} {
		var err error
		if body.Object[name], err = runtime.DefaultUnstructuredConverter.ToUnstructured(part); err != nil {
			return nil, err
		}
	}
	return client.UpdateStatus(ctx, body, metav1.UpdateOptions{FieldManager: object.BookkeepingManager})
}
