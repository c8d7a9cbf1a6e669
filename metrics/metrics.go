// Package metrics holds the controller's Prometheus collectors. No series is
// labelled by instance.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/templet-io/templet/internal/roundtrip"
)

// Metrics is the set of collectors on one registry.
type Metrics struct {
	// OutputRefresh runs from the oldest watch event not yet in status to the acknowledged write.
	OutputRefresh       prometheus.Histogram
	OutputResolution    prometheus.Histogram
	ParameterResolution prometheus.Histogram
	DriftRepairs        prometheus.Counter
	Panics              prometheus.Counter

	// Render, Apply and StatusWrite count and time their work by result.
	Render, Apply, StatusWrite Timer

	queues          queueMetrics
	requests        *prometheus.CounterVec
	requestDuration *prometheus.HistogramVec
	state           stateCollector
}

// Timer is a histogram of durations by result.
type Timer struct {
	success, failure prometheus.Observer
}

// Observe records work that began at start.
func (t Timer) Observe(start time.Time, succeeded bool) {
	observer := t.failure
	if succeeded {
		observer = t.success
	}
	observer.Observe(time.Since(start).Seconds())
}

// Prometheus's default buckets start at 5 ms, which is slow for everything here.
func latencyBuckets() []float64 {
	return []float64{.001, .0025, .005, .0075, .01, .015, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60}
}

func computeBuckets() []float64 {
	return []float64{.000025, .00005, .0001, .00025, .0005, .001, .0025, .005, .01, .025, .1, .5, 2.5}
}

// New registers every collector.
func New(registry prometheus.Registerer) *Metrics {
	factory := promauto.With(registry)
	histogram := func(name, help string, buckets []float64) prometheus.Histogram {
		return factory.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	timer := func(name, help string) Timer {
		byResult := factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: latencyBuckets()}, []string{"result"})
		return Timer{success: byResult.WithLabelValues("success"), failure: byResult.WithLabelValues("failure")}
	}
	m := &Metrics{
		OutputRefresh: histogram("templet_output_refresh_latency_seconds",
			"Time from the oldest watch event not yet in status to the acknowledged status write.", latencyBuckets()),
		OutputResolution: histogram("templet_output_resolution_duration_seconds",
			"Time to extract one instance's outputs from the caches.", computeBuckets()),
		ParameterResolution: histogram("templet_parameter_resolution_duration_seconds",
			"Time to resolve one instance's parameters.", computeBuckets()),
		DriftRepairs: factory.NewCounter(prometheus.CounterOpts{
			Name: "templet_drift_repairs_total", Help: "Objects restored after an outside edit or delete."}),
		Panics: factory.NewCounter(prometheus.CounterOpts{
			Name: "templet_panics_total", Help: "Passes that ended in a recovered panic."}),
		Render:      timer("templet_render_duration_seconds", "Time to render one instance or dry run, by result."),
		Apply:       timer("templet_apply_duration_seconds", "Time to apply and prune one instance's objects, by result."),
		StatusWrite: timer("templet_status_write_duration_seconds", "Time to write one instance's status, by result."),
		queues:      newQueueMetrics(factory),
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "rest_client_requests_total", Help: "Requests to the API server, by status code, method and host.",
		}, []string{"code", "method", "host"}),
		requestDuration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "rest_client_request_duration_seconds", Help: "Time until the API server began to answer, by verb and host.", Buckets: latencyBuckets(),
		}, []string{"verb", "host"}),
	}
	registry.MustRegister(&m.state)
	return m
}

// Transport records the REST client series, with the names and labels that Kubernetes' own
// components use. client-go's hooks for them are process-wide, so they are not used.
func (m *Metrics) Transport(next http.RoundTripper) http.RoundTripper {
	return roundtrip.RoundTripper(func(request *http.Request) (*http.Response, error) {
		start := time.Now()
		response, err := next.RoundTrip(request)
		code := "<error>"
		if err == nil {
			code = strconv.Itoa(response.StatusCode)
		}
		m.requests.WithLabelValues(code, request.Method, request.URL.Host).Inc()
		m.requestDuration.WithLabelValues(request.Method, request.URL.Host).Observe(time.Since(start).Seconds())
		return response, err
	})
}
