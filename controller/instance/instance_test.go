package instance

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/execute"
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
	found := r.newPass(t.Context(), object.Key{}, &state{}, instance).runSafely()
	status := report(instance, instance.Status, found)
	if ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady); ready.Reason != api.ReasonApplyFailed ||
		status.Phase != api.PhaseFailed || !found.next(time.Now()).Retry {
		t.Errorf("Ready is %+v, and the pass is due %+v", ready, found.next(time.Now()))
	}
}

func TestTheBacklogKeepsTheOldestEventAcrossFailedWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b backlog
		k := object.Key{Name: "i"}
		for range 3 {
			b.add(k)
			time.Sleep(time.Second)
			b.take(k)
		}
		b.add(k)
		if since, _ := b.settle(k); time.Since(since) != 3*time.Second {
			t.Errorf("the write covers %v, want 3s", time.Since(since))
		}
		time.Sleep(time.Second)
		if age := b.oldest(); age != time.Second {
			t.Errorf("the event that came during the write is %v old, want 1s", age)
		}
	})
}

func TestRepairsPauseLongerEachTimeAndRecover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c repairBackOff
		ref, rival := object.Ref{Kind: "ConfigMap", Name: "c"}, &object.Live{LastWriters: "rival"}
		var pauses []time.Duration
		for range freeRepairs + 5 {
			if !c.mayRepair(ref, rival) {
				_, pause := c.summary()
				pauses = append(pauses, pause/time.Second)
				time.Sleep(pause)
			}
			c.repaired([]object.Ref{ref})
		}
		if !slices.Equal(pauses, []time.Duration{1, 2, 4, 8, 16}) {
			t.Errorf("paused for %d seconds", pauses)
		}
		message, recheck := c.summary()
		time.Sleep(recheck + time.Millisecond)
		if after, _ := c.summary(); !strings.Contains(message, "field manager rival") || after != "" {
			t.Errorf("the summary went from %q to %q", message, after)
		}
	})
}
