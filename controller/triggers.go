package controller

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/ownapi"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// The handlers in this file run on a watch's goroutine, and only enqueue.

// decodeTemplate compiles a spec once, however often the status changes.
func (c *controller) decodeTemplate(u *unstructured.Unstructured) *engine.Template {
	template := ownapi.Decode[api.Template](u)
	known := c.templates.Get(object.KeyOf(template))
	if known == nil || known.UID != template.UID || known.Generation != template.Generation || !slices.Equal(known.Status.Charts, template.Status.Charts) {
		return engine.Compile(template)
	}
	updated := *known
	updated.Template = template
	return &updated
}

func (c *controller) templateChanged(k object.Key, previous, current *engine.Template) {
	c.templateQueue.Add(k)
	if previous != nil && current != nil && previous.Annotations[api.AnnotationApprovePrunes] != current.Annotations[api.AnnotationApprovePrunes] {
		c.instanceReconciler.PrunesApproved(k)
	}
	if previous != nil && current != nil && !slices.Equal(previous.Status.Charts, current.Status.Charts) {
		c.instanceReconciler.TemplateChanged(k)
	}
	// A watch brings a new phase only when a restore writes the status, or a write that we took for failed has landed.
	if previous != nil && current != nil && previous.UID == current.UID && previous.Generation == current.Generation && previous.StableRevision() == current.StableRevision() &&
		phaseOf(previous) == phaseOf(current) {
		return
	}
	c.policyQueue.Add(object.Key{})
	if onlyRolloutCares(previous, current) {
		c.instanceReconciler.RevisionProposed(k)
	} else {
		c.instanceReconciler.TemplateChanged(k)
	}
}

// onlyRolloutCares reports whether an edit has changed the revision alone, to one that must be planned first.
func onlyRolloutCares(previous, current *engine.Template) bool {
	return previous != nil && current != nil && previous.UID == current.UID && !previous.AwaitsFirstStatus() && previous.Revision == previous.StableRevision() &&
		current.StableRevision() == previous.Revision && current.Revision != previous.Revision &&
		equality.Semantic.DeepEqual(engine.Revision{}.In(previous.Spec), engine.Revision{}.In(current.Spec))
}

func (c *controller) instanceChanged(k object.Key, previous, current *api.TemplateInstance) {
	for _, named := range c.instanceReconciler.Changed(k, previous, current) {
		c.templateReconciler.InstanceMoved(named)
	}
}

func phaseOf(template *engine.Template) string {
	if template.Status.Rollout == nil {
		return ""
	}
	return template.Status.Rollout.Phase
}
