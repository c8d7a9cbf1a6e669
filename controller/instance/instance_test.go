package instance

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
	"github.com/templet-io/templet/controller/instance/report"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/metrics"
)

func TestAPanicFailsItsInstance(t *testing.T) {
	// Without caches, the first check panics.
	r := NewReconciler(Config{
		ApplyClient: &dynamic.DynamicClient{}, Metrics: metrics.New(prometheus.NewRegistry()), NewFinder: func() *execute.Finder { return nil },
	})
	defer r.ApplyQueue.ShutDown()
	defer r.OutputsQueue.ShutDown()
	instance := &api.TemplateInstance{}
	p := r.newPass(t.Context(), object.Key{}, &state{}, instance)
	p.runSafely()
	found := p.findings()
	status := report.Status(instance, instance.Status, found)
	if ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady); ready.Reason != api.ReasonApplyFailed ||
		status.Phase != api.PhaseFailed || !found.Next(time.Now()).Retry {
		t.Errorf("Ready is %+v, and the pass is due %+v", ready, found.Next(time.Now()))
	}
}
