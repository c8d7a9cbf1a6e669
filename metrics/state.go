package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/templet-io/templet/internal/object"
)

// State is what the leader knows at the moment of a scrape.
type State struct {
	OldestPending time.Duration
	Instances     map[Standing]int
	// Health counts instances by the reason of their Healthy condition.
	Health map[string]int
	// Unresolved counts the instances of each Template whose OutputsResolved is False.
	Unresolved map[object.Key]int
	// Templates has the counts of each Template.
	Templates map[object.Key]TemplateState
	// Informers counts watches by state.
	Informers map[string]int
}

// TemplateState is how the instances of one Template are doing.
type TemplateState struct {
	Total, Updated, Ready, Healthy, Failed, HeldPrunes int
	// RolloutPhase is empty without a rollout.
	RolloutPhase string
	// Kind is KIND.GROUP, or empty for a Template without one. KindReason is that of KindServed.
	Kind, KindReason string
}

// Standing is an instance's phase, and the reason of its Ready condition.
type Standing struct {
	Phase, Reason string
}

// Lead starts to report gauges from state, or stops for nil. A standby reports
// none but templet_leader, so that sums over replicas stay true.
func (m *Metrics) Lead(state func() State) { m.state.source.Store(&state) }

type stateCollector struct{ source atomic.Pointer[func() State] }

// Describe announces nothing, since which series there are depends on who leads.
func (*stateCollector) Describe(chan<- *prometheus.Desc) {}

func (c *stateCollector) Collect(samples chan<- prometheus.Metric) {
	gauge := func(name, help string, labels ...string) func(value float64, labelValues ...string) {
		description := prometheus.NewDesc(name, help, labels, nil)
		return func(value float64, labelValues ...string) {
			samples <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labelValues...)
		}
	}
	var (
		leader     = gauge("templet_leader", "1 on the replica that is doing the work, 0 on a standby.")
		pending    = gauge("templet_output_oldest_pending_seconds", "Age of the oldest change that is not yet in status.")
		instances  = gauge("templet_instances", "Instances by phase and by the reason of their Ready condition.", "phase", "reason")
		health     = gauge("templet_instances_health", "Instances by the reason of their Healthy condition.", "reason")
		unresolved = gauge("templet_outputs_unresolved_instances",
			"Instances with at least one unresolved output, by Template.", "template_namespace", "template")
		informers         = gauge("templet_informers", "Watches by state.", "state")
		templateInstances = gauge("templet_template_instances",
			"Instances by Template and state: total, updated, ready, healthy or failed.", "template_namespace", "template", "state")
		rollouts   = gauge("templet_rollouts", "1 for the phase that a Template's rollout is in.", "template_namespace", "template", "phase")
		kinds      = gauge("templet_kinds", "1 for the reason of KindServed, for each Template that has a kind.", "template_namespace", "template", "kind", "reason")
		heldPrunes = gauge("templet_held_prunes", "Instances whose pruning waits for approval, by Template.", "template_namespace", "template")
	)
	source := c.source.Load()
	if source == nil || *source == nil {
		leader(0)
		return
	}
	state := (*source)()
	leader(1)
	pending(state.OldestPending.Seconds())
	for standing, count := range state.Instances {
		instances(float64(count), standing.Phase, standing.Reason)
	}
	for reason, count := range state.Health {
		health(float64(count), reason)
	}
	for template, count := range state.Unresolved {
		unresolved(float64(count), template.Namespace, template.Name)
	}
	for template, of := range state.Templates {
		for name, count := range map[string]int{"total": of.Total, "updated": of.Updated, "ready": of.Ready, "healthy": of.Healthy, "failed": of.Failed} {
			templateInstances(float64(count), template.Namespace, template.Name, name)
		}
		heldPrunes(float64(of.HeldPrunes), template.Namespace, template.Name)
		if of.RolloutPhase != "" {
			rollouts(1, template.Namespace, template.Name, of.RolloutPhase)
		}
		if of.Kind != "" {
			kinds(1, template.Namespace, template.Name, of.Kind, of.KindReason)
		}
	}
	for name, count := range state.Informers {
		informers(float64(count), name)
	}
}
