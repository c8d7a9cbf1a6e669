package writer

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
	"github.com/templet-io/templet/engine/dependencies"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/outputs"
)

// setOutputs brings the outputs in a status up to date from the caches.
func (w *Writer) setOutputs(template *engine.Template, unknown error, instance *api.TemplateInstance, status *api.InstanceStatus) {
	list := conditions.Of(&status.Conditions, status.ObservedGeneration)
	// A deleted instance has no use for new ones, but the dependants that it stays for may.
	if isRead := dependencies.IsHeld(status) && template != nil; instance.DeletionTimestamp != nil && !isRead {
		return
	}
	previous := status.Outputs
	if unknown != nil && len(template.Spec.Outputs) == 0 {
		if len(status.Outputs) > 0 {
			reportOutputs(list, nil, unknown)
		}
	} else if template == nil || len(template.Spec.Outputs) == 0 {
		status.Outputs, status.OutputForms = nil, nil
		list.Remove(api.ConditionOutputsResolved)
	} else {
		result := w.Extract(template, instance, status)
		status.Outputs, status.LiveValues = result.Values, withoutWithheld(status.LiveValues, result.Withheld)
		dropped := fitOutputs(instance, status)
		reportOutputs(list, append(dropped, result.Unresolved...), result.ReadErr)
		if kind := w.config.Instances.Kind(w.key); kind != nil {
			status.OutputForms = kind.Forms(template.Spec.Outputs, status.Outputs)
		}
	}
	if !sameOutputs(previous, status.Outputs) {
		status.OutputsObservedAt = new(conditions.Now())
	}
}

// withoutWithheld forgets what a render has read before it was known to be a Secret's value. A frozen instance has no next render to do that.
func withoutWithheld(read []api.LiveValue, withheld []outputs.Entry) []api.LiveValue {
	if len(withheld) == 0 {
		return read
	}
	read = slices.Clone(read)
	for i, value := range read {
		if slices.Contains(withheld, outputs.Entry{Field: value.Field, Key: value.Key}) {
			read[i].Value, read[i].Missing = "", true
		}
	}
	return read
}

// Extract reads the outputs of a Template from the caches.
func (w *Writer) Extract(template *engine.Template, instance *api.TemplateInstance, status *api.InstanceStatus) outputs.Result {
	start := time.Now()
	defer func() { w.config.Metrics.OutputResolution.Observe(time.Since(start).Seconds()) }()
	return template.Outputs.Extract(outputs.Request{
		Namespace:      instance.Namespace,
		Status:         status,
		EmptyLists:     w.config.EmptyListOutputs,
		MayHoldSecrets: engine.MayHoldSecrets(instance, status),
		Read: func(ref object.Ref) (map[string]any, error) {
			live, err := w.objects.Get(ref, true)
			if err != nil && !errors.Is(err, object.ErrUnknownKind) {
				return nil, err
			}
			if live == nil && ref.IsJob() {
				if live = w.objects.FinishedJob(ref.ID()); live == nil && HasFinished(status, ref.ID()) {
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

// HasFinished reports whether the inventory has a Job's result.
func HasFinished(status *api.InstanceStatus, job object.ID) bool {
	return slices.ContainsFunc(status.RenderedResources, func(entry api.RenderedResource) bool {
		return entry.Name == job.Name && object.RefOf(entry).ID() == job && inventory.Parse(entry).Run.Result.Finished()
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

// readsChanged reports whether new outputs could give another render.
func readsChanged(template *engine.Template, read []api.LiveValue, renderFailed bool, outputs engine.Outputs) bool {
	readsOutputs := template != nil && len(template.Usage.OutputCalls) > 0
	return readsOutputs && (renderFailed || !engine.StillRead(read, outputs))
}
