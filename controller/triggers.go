package controller

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/engine"
)

// The handlers in this file run on a watch's goroutine, and only enqueue.

func decode[T any](u *unstructured.Unstructured) *T {
	unstructured.RemoveNestedField(u.Object, "metadata", "managedFields")
	decoded := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, decoded); err != nil {
		// The schema admits nothing like this, but an older CRD may have stored it.
		klog.ErrorS(err, "Could not read all of an object", "kind", u.GetKind(), "object", klog.KObj(u))
	}
	return decoded
}

// decodeTemplate compiles a spec once, however often the status changes.
func (c *controller) decodeTemplate(u *unstructured.Unstructured) *engine.Template {
	template := decode[api.Template](u)
	known := c.templates.Get(key{Namespace: template.Namespace, Name: template.Name})
	if known == nil || known.UID != template.UID || known.Generation != template.Generation {
		return engine.Compile(template)
	}
	updated := *known
	updated.Template = template
	return &updated
}

func (c *controller) templateChanged(k key, previous, current *engine.Template) {
	c.templateQueue.Add(k)
	if previous != nil && current != nil && previous.UID == current.UID && previous.Generation == current.Generation {
		return
	}
	c.policyQueue.Add(key{})
	for _, user := range c.users.of(k) {
		c.applyQueue.Add(user)
	}
}

func (c *controller) instanceChanged(k key, previous, current *api.TemplateInstance) {
	if previous != nil && current != nil && !concernsApply(previous, current) {
		// A write that we took for failed may have landed, and left older values.
		if !sameOutputs(previous.Status.Outputs, current.Status.Outputs) ||
			!slices.Equal(previous.Status.Conditions, current.Status.Conditions) {
			c.outputsQueue.Add(k)
		}
		return
	}
	for _, template := range c.users.move(k, previous, current) {
		c.userChanged(template)
	}
	c.applyQueue.Add(k)
	if previous == nil && len(current.Status.RenderedResources) > 0 {
		// After a restart, outputs do not wait for the apply queue.
		c.outputsQueue.Add(k)
	}
}

func concernsApply(previous, current *api.TemplateInstance) bool {
	return previous.UID != current.UID || previous.Generation != current.Generation ||
		!maps.Equal(previous.Labels, current.Labels) || !maps.Equal(previous.Annotations, current.Annotations) ||
		(previous.DeletionTimestamp == nil) != (current.DeletionTimestamp == nil) ||
		slices.Contains(previous.Finalizers, api.FinalizerInstance) && !slices.Contains(current.Finalizers, api.FinalizerInstance)
}

// userChanged lets a Template that is being deleted count its instances again.
func (c *controller) userChanged(k key) {
	if template := c.templates.Get(k); template != nil && template.DeletionTimestamp != nil {
		c.templateQueue.Add(k)
	}
}

// renderedChanged sends every change down the outputs path, and down the apply
// path only one that could be drift.
func (c *controller) renderedChanged(k key, change informers.Change) {
	c.backlog.add(k)
	c.outputsQueue.Add(k)
	previous, current := change.Previous, change.Next
	if previous == nil || current == nil || previous.UID != current.UID || previous.InstanceUID != current.InstanceUID ||
		previous.OwnedFields != current.OwnedFields || previous.StrictMark != current.StrictMark ||
		previous.Terminating != current.Terminating || previous.VendorFinalizer != current.VendorFinalizer {
		c.applyQueue.Add(k)
	}
}

func templateKey(instance *api.TemplateInstance) key {
	ref := instance.Spec.TemplateRef
	return key{Namespace: cmp.Or(ref.Namespace, instance.Namespace), Name: ref.Name}
}
