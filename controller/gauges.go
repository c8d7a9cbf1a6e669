package controller

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/metrics"
)

// pending stands for a phase or a reason that is yet to be written.
const pending = "Pending"

// gauges counts at each scrape, so no series outlives what it describes.
func (c *controller) gauges() metrics.State {
	state := metrics.State{
		OldestPending: c.instanceReconciler.OldestPending(),
		Instances:     map[metrics.Standing]int{{Phase: api.PhaseReady, Reason: api.ReasonReconciled}: 0},
		Health:        map[string]int{api.ReasonHealthy: 0, api.ReasonProgressing: 0, api.ReasonUnhealthy: 0, api.ReasonHealthTimeout: 0},
		Unresolved:    map[object.Key]int{},
		Templates:     map[object.Key]metrics.TemplateState{},
		Informers:     map[string]int{},
	}
	c.templates.Each(func(k object.Key, template *engine.Template) {
		if len(template.Spec.Outputs) > 0 {
			state.Unresolved[k] = 0
		}
		counts := ptr.Deref(template.Status.Instances, api.InstanceCounts{})
		kind, reason := kindOf(template)
		state.Templates[k] = metrics.TemplateState{
			Total: int(counts.Total), Updated: int(counts.Updated), Ready: int(counts.Ready), Healthy: int(counts.Healthy), Failed: int(counts.Failed),
			RolloutPhase: phaseOf(template), Kind: kind, KindReason: reason,
		}
	})
	watches := c.hub.States()
	watches[c.templates.State()]++
	for _, cache := range c.instances.Caches() {
		watches[cache.State()]++
		cache.Each(func(_ object.Key, instance *api.TemplateInstance) { count(&state, instance) })
	}
	for _, name := range []informers.State{informers.StateSyncing, informers.StateActive, informers.StateForbidden, informers.StateBroken} {
		state.Informers[string(name)] = watches[name]
	}
	return state
}

// kindOf gives the kind that a Template asks for, or else the one that it has yet to be rid of.
func kindOf(template *engine.Template) (kind, reason string) {
	if wanted := template.Spec.API; wanted != nil {
		kind = kinds.NamesOf(wanted).QualifiedName()
	} else if served := template.Status.ServedKind; served != nil {
		kind = served.QualifiedName()
	}
	if condition := meta.FindStatusCondition(template.Status.Conditions, api.ConditionKindServed); condition != nil {
		return kind, condition.Reason
	}
	return kind, pending
}

func count(state *metrics.State, instance *api.TemplateInstance) {
	standing := metrics.Standing{Phase: cmp.Or(instance.Status.Phase, pending)}
	if ready := meta.FindStatusCondition(instance.Status.Conditions, api.ConditionReady); ready != nil {
		standing.Reason = ready.Reason
	}
	state.Instances[standing]++
	if healthy := meta.FindStatusCondition(instance.Status.Conditions, api.ConditionHealthy); healthy != nil {
		// A reason that someone else wrote must not add a series.
		if _, known := state.Health[healthy.Reason]; known {
			state.Health[healthy.Reason]++
		}
	}
	if of, known := state.Templates[engine.TemplateKey(instance)]; known && instance.Status.HeldPrune != nil {
		of.HeldPrunes++
		state.Templates[engine.TemplateKey(instance)] = of
	}
	isUnresolved := meta.IsStatusConditionFalse(instance.Status.Conditions, api.ConditionOutputsResolved) && !engine.AwaitsDependencies(&instance.Status)
	if ref := instance.Status.ResolvedTemplateRef; ref != nil && isUnresolved {
		state.Unresolved[object.Key{Namespace: ref.Namespace, Name: ref.Name}]++
	}
}
