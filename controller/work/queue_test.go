package work

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/templet-io/templet/metrics"
)

func TestAPanicLeavesTheWorkerToTheOtherKeys(t *testing.T) {
	var done []string
	q := NewQueue("test", time.Hour, 1, metrics.New(prometheus.NewRegistry()), func(_ context.Context, k Key) Next {
		if k.Name == "bad" {
			panic("boom")
		}
		done = append(done, k.Name)
		return Next{}
	})
	for _, name := range []string{"before", "bad", "after"} {
		q.Add(Key{Name: name})
	}
	q.ShutDown()
	q.Work(t.Context(), t.Context())
	if !slices.Equal(done, []string{"before", "after"}) || q.NumRequeues(Key{Name: "bad"}) != 1 {
		t.Errorf("processed %v, and retried the bad key %d times", done, q.NumRequeues(Key{Name: "bad"}))
	}
}
