package controller

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/internal/ownapi"
	"github.com/templet-io/templet/controller/internal/work"
	"github.com/templet-io/templet/internal/engine"
)

// The handlers in this file run on a watch's goroutine, and only enqueue.

// decodeTemplate compiles a spec once, however often the status changes.
func (c *controller) decodeTemplate(u *unstructured.Unstructured) *engine.Template {
	template := ownapi.Decode[api.Template](u)
	known := c.templates.Get(work.Key{Namespace: template.Namespace, Name: template.Name})
	if known == nil || known.UID != template.UID || known.Generation != template.Generation {
		return engine.Compile(template)
	}
	updated := *known
	updated.Template = template
	return &updated
}

func (c *controller) templateChanged(k work.Key, previous, current *engine.Template) {
	c.templateQueue.Add(k)
	if previous != nil && current != nil && previous.UID == current.UID && previous.Generation == current.Generation {
		return
	}
	c.policyQueue.Add(work.Key{})
	c.instanceReconciler.TemplateChanged(k)
}

func (c *controller) instanceChanged(k work.Key, previous, current *api.TemplateInstance) {
	for _, named := range c.instanceReconciler.Changed(k, previous, current) {
		// A Template that is being deleted counts its instances again.
		if template := c.templates.Get(named); template != nil && template.DeletionTimestamp != nil {
			c.templateQueue.Add(named)
		}
	}
}
