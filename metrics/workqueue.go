package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/client-go/util/workqueue"
)

// Queues returns the provider of the standard workqueue series.
func (m *Metrics) Queues() workqueue.MetricsProvider { return m.queues }

type queueMetrics struct {
	depth, unfinished, longest *prometheus.GaugeVec
	adds, retries              *prometheus.CounterVec
	wait, work                 *prometheus.HistogramVec
}

func newQueueMetrics(factory promauto.Factory) queueMetrics {
	byName := []string{"name"}
	gauge := func(name, help string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, byName)
	}
	counter := func(name, help string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, byName)
	}
	histogram := func(name, help string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(.00001, 4, 13)}, byName)
	}
	return queueMetrics{
		depth:      gauge("workqueue_depth", "Items waiting in the queue."),
		unfinished: gauge("workqueue_unfinished_work_seconds", "Time that the items in progress have taken so far."),
		longest:    gauge("workqueue_longest_running_processor_seconds", "Time that the oldest item in progress has taken so far."),
		adds:       counter("workqueue_adds_total", "Items added to the queue."),
		retries:    counter("workqueue_retries_total", "Items added again after a delay."),
		wait:       histogram("workqueue_queue_duration_seconds", "Time that an item waited in the queue."),
		work:       histogram("workqueue_work_duration_seconds", "Time to process an item."),
	}
}

// NewDepthMetric forgets what was left in an earlier queue of the same name.
func (q queueMetrics) NewDepthMetric(name string) workqueue.GaugeMetric {
	depth := q.depth.WithLabelValues(name)
	depth.Set(0)
	return depth
}

func (q queueMetrics) NewAddsMetric(name string) workqueue.CounterMetric {
	return q.adds.WithLabelValues(name)
}

func (q queueMetrics) NewLatencyMetric(name string) workqueue.HistogramMetric {
	return q.wait.WithLabelValues(name)
}

func (q queueMetrics) NewWorkDurationMetric(name string) workqueue.HistogramMetric {
	return q.work.WithLabelValues(name)
}

func (q queueMetrics) NewUnfinishedWorkSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return q.unfinished.WithLabelValues(name)
}

func (q queueMetrics) NewLongestRunningProcessorSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return q.longest.WithLabelValues(name)
}

func (q queueMetrics) NewRetriesMetric(name string) workqueue.CounterMetric {
	return q.retries.WithLabelValues(name)
}
