package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/templet-io/templet/api"
)

func TestAHostThatSaysRetryAfterIsLeftAlone(t *testing.T) {
	s := observed(t)
	var requests atomic.Int64
	throttling := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	t.Cleanup(throttling.Close)
	for i, template := range []string{"t", "other", "third"} {
		s.removeAfterwards(api.KindTemplate + " " + template)
		s.apply("{apiVersion: %s, kind: Template, metadata: {name: %s}, spec: {helm: {chart: {repository: {url: %q, name: app, version: 1.0.0}}}}}",
			api.GroupVersion, template, fmt.Sprint(throttling.URL, "/", i))
		s.instance(template, template, "")
		s.failed(template, "Rendered", "TemplateExecutionFailed", "429 Too Many Requests")
	}
	s.idle()
	same(s, 1, requests.Load())

	s.publish(testChart{text: configMap("app", "")})
	s.ready("t")
}
