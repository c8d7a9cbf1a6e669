package controller

import (
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/outputs"
)

// setOutputs brings the outputs in a status up to date from the caches.
func (c *controller) setOutputs(instance *api.TemplateInstance, status *api.InstanceStatus, state *instanceState) {
	conditions := conditions{list: &status.Conditions, generation: status.ObservedGeneration}
	// The first apply pass writes the first outputs, and a deleted instance has no use for new ones.
	if conditions.get(api.ConditionReady).Type == "" || instance.DeletionTimestamp != nil {
		return
	}
	previous := status.Outputs
	if template := c.outputsTemplate(status); template == nil {
		status.Outputs = nil
		conditions.remove(api.ConditionOutputsResolved)
	} else {
		result := c.extract(template, instance, status, state)
		status.Outputs = result.Values
		dropped := fitOutputs(instance, status)
		reportOutputs(conditions, append(dropped, result.Unresolved...), result.ReadErr)
	}
	if !sameOutputs(previous, status.Outputs) {
		status.OutputsObservedAt = new(now())
	}
}

// outputsTemplate goes by the status, which names a Template only once the instance may use it.
func (c *controller) outputsTemplate(status *api.InstanceStatus) *engine.Template {
	ref := status.ResolvedTemplateRef
	if ref == nil {
		return nil
	}
	template := c.templates.Get(key{Namespace: ref.Namespace, Name: ref.Name})
	if template == nil || len(template.Spec.Outputs) == 0 {
		return nil
	}
	return template
}

func (c *controller) extract(template *engine.Template, instance *api.TemplateInstance, status *api.InstanceStatus, state *instanceState) outputs.Result {
	start := time.Now()
	defer func() { c.metrics.OutputResolution.Observe(time.Since(start).Seconds()) }()
	return template.Outputs.Extract(outputs.Request{
		Namespace:  instance.Namespace,
		Status:     status,
		EmptyLists: c.options.EmptyListOutputs,
		Read: func(ref object.Ref) (map[string]any, error) {
			live, err := state.rendered.Rendered(ref)
			if err != nil && !errors.Is(err, object.ErrUnknownKind) {
				return nil, err
			}
			if live == nil || live.InstanceUID != instance.UID {
				return nil, nil
			}
			return live.Content(), nil
		},
	})
}

func reportOutputs(conditions conditions, unresolved []string, readErr error) {
	switch {
	case errors.Is(readErr, object.ErrPending):
	case readErr != nil:
		conditions.fail(api.ConditionOutputsResolved, api.ReasonOutputsWatchFailed, "outputs may be out of date: "+readErr.Error())
	case len(unresolved) > 0:
		conditions.fail(api.ConditionOutputsResolved, api.ReasonOutputResolutionFailed, strings.Join(unresolved, "; "))
	default:
		conditions.pass(api.ConditionOutputsResolved, api.ReasonOutputsResolved, "")
	}
}

func sameOutputs(a, b map[string]map[string]string) bool {
	return maps.EqualFunc(a, b, maps.Equal)
}
