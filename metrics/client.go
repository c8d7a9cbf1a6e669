package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/templet-io/templet/internal/roundtrip"
)

// clientMetrics has the names and labels that Kubernetes' own components use.
// client-go's hooks for them are process-wide, so a transport records them instead.
type clientMetrics struct {
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func newClientMetrics(factory promauto.Factory) clientMetrics {
	return clientMetrics{
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "rest_client_requests_total", Help: "Requests to the API server, by status code, method and host.",
		}, []string{"code", "method", "host"}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "rest_client_request_duration_seconds", Help: "Time until the API server began to answer, by verb and host.", Buckets: latencyBuckets(),
		}, []string{"verb", "host"}),
	}
}

// Transport records the standard REST client series.
func (m *Metrics) Transport(next http.RoundTripper) http.RoundTripper {
	return roundtrip.RoundTripper(func(request *http.Request) (*http.Response, error) {
		start := time.Now()
		response, err := next.RoundTrip(request)
		code := "<error>"
		if err == nil {
			code = strconv.Itoa(response.StatusCode)
		}
		m.client.requests.WithLabelValues(code, request.Method, request.URL.Host).Inc()
		m.client.duration.WithLabelValues(request.Method, request.URL.Host).Observe(time.Since(start).Seconds())
		return response, err
	})
}
