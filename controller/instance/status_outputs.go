package instance

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
	"github.com/templet-io/templet/controller/conditions"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/outputs"
)

// setOutputs brings the outputs in a status up to date from the caches.
func (r *Reconciler) setOutputs(instance *api.TemplateInstance, status *api.InstanceStatus, state *state) {
	list := conditions.Of(&status.Conditions, status.ObservedGeneration)
	// A deleted instance has no use for new ones.
	if instance.DeletionTimestamp != nil {
		return
	}
	previous := status.Outputs
	if template, unknown := r.followedBy(status); unknown != nil && len(template.Spec.Outputs) == 0 {
		if len(status.Outputs) > 0 {
			reportOutputs(list, nil, unknown)
		}
	} else if template == nil || len(template.Spec.Outputs) == 0 {
		status.Outputs = nil
		list.Remove(api.ConditionOutputsResolved)
	} else {
		result := r.extract(template, instance, status, state)
		status.Outputs = result.Values
		dropped := fitOutputs(instance, status)
		reportOutputs(list, append(dropped, result.Unresolved...), result.ReadErr)
	}
	if !sameOutputs(previous, status.Outputs) {
		status.OutputsObservedAt = new(conditions.Now())
	}
}

// templateOf goes by the status, which names a Template only once the instance may use it.
// It gives the revision that the instance is on.
func (r *Reconciler) templateOf(status *api.InstanceStatus) *engine.Template {
	template, _ := r.followedBy(status)
	return template
}

func (r *Reconciler) extract(template *engine.Template, instance *api.TemplateInstance, status *api.InstanceStatus, state *state) outputs.Result {
	start := time.Now()
	defer func() { r.config.Metrics.OutputResolution.Observe(time.Since(start).Seconds()) }()
	return template.Outputs.Extract(outputs.Request{
		Namespace:  instance.Namespace,
		Status:     status,
		EmptyLists: r.config.EmptyListOutputs,
		Read: func(ref object.Ref) (map[string]any, error) {
			live, err := state.rendered.Whole(ref)
			if err != nil && !errors.Is(err, object.ErrUnknownKind) {
				return nil, err
			}
			if live == nil && ref.IsJob() {
				if live = state.finished.get(ref.ID()); live == nil && hasFinished(status, ref) {
					return nil, object.ErrRetired
				}
			}
			if live == nil || live.InstanceUID != instance.UID {
				return nil, nil
			}
			return live.Content(), nil
		},
	})
}

func hasFinished(status *api.InstanceStatus, job object.Ref) bool {
	return slices.ContainsFunc(status.RenderedResources, func(entry api.RenderedResource) bool {
		return object.RefOf(entry) == job && inventory.Parse(entry).Run.Result.Finished()
	})
}

func reportOutputs(list conditions.List, unresolved []string, readErr error) {
	switch {
	case errors.Is(readErr, object.ErrPending):
	case readErr != nil:
		list.Fail(api.ConditionOutputsResolved, api.ReasonOutputsWatchFailed, "outputs may be out of date: "+readErr.Error())
	case len(unresolved) > 0:
		list.Fail(api.ConditionOutputsResolved, api.ReasonOutputResolutionFailed, strings.Join(unresolved, "; "))
	default:
		list.Pass(api.ConditionOutputsResolved, api.ReasonOutputsResolved, "")
	}
}

func sameOutputs(a, b map[string]map[string]string) bool {
	return maps.EqualFunc(a, b, maps.Equal)
}
