package writer

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/templet-io/templet/internal/object"
)

func TestTheBacklogKeepsTheOldestEventAcrossFailedWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Backlog
		k := object.Key{Name: "i"}
		for range 3 {
			b.Add(k)
			time.Sleep(time.Second)
			b.take(k)
		}
		b.Add(k)
		if since, _ := b.settle(k); time.Since(since) != 3*time.Second {
			t.Errorf("the write covers %v, want 3s", time.Since(since))
		}
		time.Sleep(time.Second)
		if age := b.Oldest(); age != time.Second {
			t.Errorf("the event that came during the write is %v old, want 1s", age)
		}
	})
}
