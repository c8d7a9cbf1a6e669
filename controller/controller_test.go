package controller

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/metrics"
)

func TestAPanicLeavesTheWorkerToTheOtherKeys(t *testing.T) {
	var done []string
	q := newQueue("test", time.Hour, 1, metrics.New(prometheus.NewRegistry()), func(_ context.Context, k key) next {
		if k.Name == "bad" {
			panic("boom")
		}
		done = append(done, k.Name)
		return next{}
	})
	for _, name := range []string{"before", "bad", "after"} {
		q.Add(key{Name: name})
	}
	q.ShutDown()
	q.work(t.Context(), t.Context())
	if !slices.Equal(done, []string{"before", "after"}) || q.NumRequeues(key{Name: "bad"}) != 1 {
		t.Errorf("processed %v, and retried the bad key %d times", done, q.NumRequeues(key{Name: "bad"}))
	}
}

func TestAPanicFailsItsInstance(t *testing.T) {
	// Without caches, the first step panics.
	c := &controller{applyQueue: newQueue("test", time.Hour, 1, metrics.New(prometheus.NewRegistry()), nil)}
	defer c.applyQueue.ShutDown()
	p := c.newPass(t.Context(), key{}, &instanceState{}, &api.TemplateInstance{})
	p.runSafely()
	p.conclude()
	if ready := p.conditions.get(api.ConditionReady); ready.Reason != api.ReasonApplyFailed || p.status.Phase != api.PhaseFailed || !p.next.retry {
		t.Errorf("Ready is %+v, and the pass is due %+v", ready, p.next)
	}
}

func TestTheBacklogKeepsTheOldestEventAcrossFailedWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b backlog
		k := key{Name: "i"}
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
		var c contests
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

func TestClipCutsBetweenCharacters(t *testing.T) {
	for limit := 8; limit < 16; limit++ {
		if cut := clip(strings.Repeat("€", 10), limit); len(cut) > limit || !utf8.ValidString(cut) || !strings.HasPrefix(cut, "€") {
			t.Errorf("clip to %d gives %q", limit, cut)
		}
	}
}
