package backoff

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/templet-io/templet/internal/object"
)

func TestRepairsPauseLongerEachTimeAndRecover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Repairs
		ref, rival := object.Ref{Kind: "ConfigMap", Name: "c"}, &object.Live{LastWriters: "rival"}
		var pauses []time.Duration
		for range freeRepairs + 5 {
			if !c.Allow(ref, rival) {
				_, pause := c.Summary()
				pauses = append(pauses, pause/time.Second)
				time.Sleep(pause)
			}
			c.Made([]object.Ref{ref})
		}
		if !slices.Equal(pauses, []time.Duration{1, 2, 4, 8, 16}) {
			t.Errorf("paused for %d seconds", pauses)
		}
		message, recheck := c.Summary()
		time.Sleep(recheck + time.Millisecond)
		if after, _ := c.Summary(); !strings.Contains(message, "field manager rival") || after != "" {
			t.Errorf("the summary went from %q to %q", message, after)
		}
	})
}
