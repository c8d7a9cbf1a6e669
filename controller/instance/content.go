package instance

import (
	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/controller/instance/writer"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
)

// WantsContent tells the caches which rendered objects are read for more than their marks and digests.
// Anyone can copy a label, so it goes by the inventory.
func (r *Reconciler) WantsContent(ref object.Ref, live *object.Live) bool {
	instance := r.config.Instances.Get(object.ParseKey(live.Marks().InstanceRef))
	if instance == nil || instance.UID != live.InstanceUID {
		return false
	}
	status := &instance.Status
	// The outputs and checks of an older revision are mostly the same, and a wrong guess costs one read for each change.
	template := r.config.Templates.Get(engine.TemplateKey(instance))
	isRead := plansByContent(template, status, ref) || template != nil && template.Outputs.Reads(instance.Namespace, status, ref)
	return isRead && inventory.Lists(status.RenderedResources, ref.ID())
}

// plansByContent reports whether a plan looks into the cached object. For anything else that it needs, it asks for a read.
func plansByContent(template *engine.Template, status *api.InstanceStatus, ref object.Ref) bool {
	byKind := ref.IsJob() || ref.ID().Is("", "Pod") || ref.ID().Is("", "Service")
	byTemplate := template != nil && (len(template.Ignored) > 0 || template.Health.Checks(ref))
	return byKind || byTemplate || len(status.IgnoredFields) > 0
}

// cached returns a rendered object, with its content if that is needed.
func (s *state) cached(ref object.Ref, needsContent bool) (*object.Live, error) {
	if needsContent {
		return s.rendered.Whole(ref)
	}
	return s.rendered.Rendered(ref)
}

// definition returns the CRD of a kind. Only a resource without a status needs it.
func (s *state) definition(ref object.Ref) (*object.Live, error) {
	resource, err := s.rendered.Resource(ref.GVK())
	if informers.IsRefusal(err) {
		return nil, err
	} else if err != nil {
		return nil, writer.ErrUndiscovered
	}
	return s.rendered.Named(object.DefinitionOf(resource))
}
