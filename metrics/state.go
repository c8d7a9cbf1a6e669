package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
)

// State is what the leader knows at the moment of a scrape.
type State struct {
	OldestPending time.Duration
	Instances     map[Standing]int
	// Health counts instances by the reason of their Healthy condition.
	Health map[string]int
	// Unresolved counts the instances of each Template whose OutputsResolved is False.
	Unresolved map[types.NamespacedName]int
	// Informers counts watches by state.
	Informers map[string]int
}

// Standing is an instance's phase, and the reason of its Ready condition.
type Standing struct {
	Phase, Reason string
}

// Lead starts to report gauges from state, or stops for nil. A standby reports
// none but templet_leader, so that sums over replicas stay true.
func (m *Metrics) Lead(state func() State) { m.state.source.Store(&state) }

type stateCollector struct {
	source                                                    atomic.Pointer[func() State]
	leader, pending, instances, health, unresolved, informers *prometheus.Desc
}

func newStateCollector() *stateCollector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	return &stateCollector{
		leader:    describe("templet_leader", "1 on the replica that is doing the work, 0 on a standby."),
		pending:   describe("templet_output_oldest_pending_seconds", "Age of the oldest change that is not yet in status."),
		instances: describe("templet_instances", "Instances by phase and by the reason of their Ready condition.", "phase", "reason"),
		health:    describe("templet_instances_health", "Instances by the reason of their Healthy condition.", "reason"),
		unresolved: describe("templet_outputs_unresolved_instances",
			"Instances with at least one unresolved output, by Template.", "template_namespace", "template"),
		informers: describe("templet_informers", "Watches by state.", "state"),
	}
}

func (c *stateCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{c.leader, c.pending, c.instances, c.health, c.unresolved, c.informers} {
		descriptions <- description
	}
}

func (c *stateCollector) Collect(samples chan<- prometheus.Metric) {
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		samples <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
	}
	source := c.source.Load()
	if source == nil || *source == nil {
		gauge(c.leader, 0)
		return
	}
	state := (*source)()
	gauge(c.leader, 1)
	gauge(c.pending, state.OldestPending.Seconds())
	for standing, count := range state.Instances {
		gauge(c.instances, float64(count), standing.Phase, standing.Reason)
	}
	for reason, count := range state.Health {
		gauge(c.health, float64(count), reason)
	}
	for template, count := range state.Unresolved {
		gauge(c.unresolved, float64(count), template.Namespace, template.Name)
	}
	for name, count := range state.Informers {
		gauge(c.informers, float64(count), name)
	}
}
