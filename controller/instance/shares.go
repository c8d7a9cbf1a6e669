package instance

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// shareOf sorts the apply path's work, so that a flood of one kind holds up no other.
func (r *Reconciler) shareOf(k object.Key) work.Share {
	instance := r.config.Instances.Get(k)
	if instance == nil {
		return work.Share{Cause: "gone", Namespace: k.Namespace}
	}
	return work.Share{Cause: causeOf(instance), Template: engine.TemplateKey(instance), Namespace: k.Namespace}
}

func causeOf(instance *api.TemplateInstance) string {
	switch {
	case instance.DeletionTimestamp != nil:
		return "deleted"
	case instance.Status.Phase == "":
		return "created"
	case instance.Status.ObservedGeneration != instance.Generation:
		return "edited"
	case instance.Status.Phase == api.PhaseFailed:
		return "failing"
	}
	return "upkeep"
}

func (r *Reconciler) announceHeld(k object.Key) {
	if instance := r.config.Instances.Get(k); instance != nil {
		r.config.Events.Announce(instance, corev1.EventTypeWarning, "ApplyQueued",
			"Waiting behind other instances whose requests take long, as with a webhook that does not answer")
	}
}
