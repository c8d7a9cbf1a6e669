package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// setFinalizer adds or removes a finalizer on exactly the given version of an
// object. The answer is nil when there was nothing to change.
func (c *controller) setFinalizer(ctx context.Context, resource string, on *metav1.ObjectMeta, name string, present bool) (*unstructured.Unstructured, error) {
	if slices.Contains(on.Finalizers, name) == present {
		return nil, nil
	}
	finalizers := slices.DeleteFunc(slices.Clone(on.Finalizers), func(other string) bool { return other == name })
	if present {
		finalizers = append(finalizers, name)
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": on.ResourceVersion, "finalizers": finalizers}})
	if err != nil {
		return nil, err
	}
	return c.clients.apply.Resource(ownResource(resource)).Namespace(on.Namespace).
		Patch(ctx, on.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: object.BookkeepingManager})
}

// setOwnFinalizer holds the status lock, so that our own writes do not conflict with it.
func (p *pass) setOwnFinalizer(present bool) error {
	p.state.writing.Lock()
	defer p.state.writing.Unlock()
	latest := p.instances.Get(p.key)
	if latest == nil || latest.UID != p.instance.UID || !slices.Equal(latest.Status.RenderedResources, p.stored) ||
		present && latest.DeletionTimestamp != nil {
		return errOutdated
	}
	answer, err := p.setFinalizer(p.ctx, api.ResourceInstances, &latest.ObjectMeta, api.FinalizerInstance, present)
	if answer != nil && present {
		p.instances.Wrote(answer)
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return errOutdated
	}
	if err != nil {
		return fmt.Errorf("changing the instance's finalizer: %w", err)
	}
	return nil
}

func (p *pass) addFinalizer() error { return p.setOwnFinalizer(true) }

// finalize needs the inventory and nothing else: the Template and the sources may be gone.
func (p *pass) finalize() {
	if !slices.Contains(p.instance.Finalizers, api.FinalizerInstance) && len(p.stored) == 0 {
		p.waiting = true
		return
	}
	outcome := p.session.DisposeAll(p.ctx)
	p.status.RenderedResources = outcome.Inventory
	if p.noteTrouble(outcome.Failures); p.trouble != nil {
		return
	}
	err := p.setOwnFinalizer(false)
	if p.next.retry = err != nil; err != nil && !errors.Is(err, errOutdated) {
		p.trouble = &metav1.Condition{Reason: api.ReasonDeletionBlocked, Message: err.Error()}
		return
	}
	p.waiting = true
	// Deleted objects must not wake an instance that others' finalizers still hold.
	p.state.rendered.End()
	p.state.inputs.End()
}
