package work

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/templet-io/templet/metrics"
)

// shareByName reads names such as "CAUSE.TEMPLATE.1".
func shareByName(k Key) Share {
	parts := strings.Split(k.Name, ".")
	return Share{Cause: parts[0], Template: Key{Namespace: "catalogue", Name: parts[1]}, Namespace: k.Namespace}
}

func TestABystanderWaitsForOneKeyOfAFlood(t *testing.T) {
	for name, flood := range map[string]func(i int) Key{
		"of one namespace":  func(i int) Key { return Key{Namespace: "loud", Name: fmt.Sprint("repair.app.", i)} },
		"of one Template":   func(i int) Key { return Key{Namespace: fmt.Sprint("n", i), Name: "repair.other.1"} },
		"of one other kind": func(i int) Key { return Key{Namespace: fmt.Sprint("n", i), Name: fmt.Sprint("delete.t", i, ".1")} },
	} {
		var waiting turns
		bystander := Key{Namespace: "quiet", Name: "repair.app.1"}
		for i := range 100 {
			share := shareByName(flood(i))
			waiting.push(share.path(), share, flood(i))
		}
		waiting.push(shareByName(bystander).path(), shareByName(bystander), bystander)
		var order []Key
		anyShare := func(Share) bool { return true }
		for waiting.has(anyShare) {
			k, _, _ := waiting.pop(anyShare)
			order = append(order, k)
		}
		if at := slices.Index(order, bystander); at != 1 || len(order) != 101 || len(waiting.byName) > 0 {
			t.Errorf("%s: the bystander came at %d of %d, and %d groups are left", name, at, len(order), len(waiting.byName))
		}
	}
}

func TestKeysThatHangLeaveWorkersToOthers(t *testing.T) {
	const workers = 2
	for _, c := range []struct {
		namespaces, wantHanging int
		wantWait                time.Duration
	}{
		{namespaces: 1, wantHanging: workers},
		{namespaces: 2, wantHanging: 2 * workers, wantWait: stuckAfter},
		{namespaces: 5, wantHanging: templateFactor * workers, wantWait: stuckAfter},
		{namespaces: 50, wantHanging: spreadTemplateFactor * workers, wantWait: stuckAfter},
	} {
		synctest.Test(t, func(t *testing.T) {
			stop, cancel := context.WithCancel(t.Context())
			var hanging, held atomic.Int32
			served := make(chan time.Time, 1)
			q := NewFairQueue("test", time.Hour, 1, metrics.New(prometheus.NewRegistry()), shareByName, func(_ context.Context, k Key) Next {
				if k.Namespace == "quiet" {
					served <- time.Now()
					return Next{}
				}
				hanging.Add(1)
				defer hanging.Add(-1)
				time.Sleep(20 * time.Second)
				return Next{}
			})
			q.Held = func(Key) { held.Add(1) }
			for i := range 100 {
				q.Add(Key{Namespace: fmt.Sprint("n", i%c.namespaces), Name: fmt.Sprint("create.app.", i)})
			}
			done := make(chan struct{})
			go func() {
				defer close(done)
				q.Dispatch(stop, stop, workers)
			}()
			synctest.Wait()
			start := time.Now()
			q.Add(Key{Namespace: "quiet", Name: "repair.app.1"})
			if waited := (<-served).Sub(start); waited > c.wantWait {
				t.Errorf("behind %d namespaces the bystander waited %v, want at most %v", c.namespaces, waited, c.wantWait)
			}
			time.Sleep(16 * time.Second)
			if got := int(hanging.Load()); got != c.wantHanging {
				t.Errorf("%d keys of %d namespaces hang at once, want %d", got, c.namespaces, c.wantHanging)
			}
			if got := int(held.Load()); got != 100-c.wantHanging {
				t.Errorf("%d keys of %d namespaces were told that they are held, want each of those that wait", got, c.namespaces)
			}
			q.Add(Key{Namespace: "quiet", Name: "create.other.1"})
			if asked := time.Now(); (<-served).After(asked) {
				t.Errorf("another Template waited behind %d namespaces", c.namespaces)
			}
			cancel()
			q.ShutDown()
			<-done
		})
	}
}

func TestAWaitingKeyMovesWhenItsWorkChanges(t *testing.T) {
	causes := map[Key]string{}
	q := NewFairQueue("test", time.Hour, 1, metrics.New(prometheus.NewRegistry()), func(k Key) Share { return Share{Cause: causes[k]} }, nil)
	defer q.ShutDown()
	q.schedule.workers = 10
	for i := range 100 {
		q.Add(Key{Name: fmt.Sprint(i)})
	}
	last := Key{Name: "99"}
	causes[last] = "deleted"
	q.Add(last)
	q.Get()
	if second, _ := q.Get(); second != last || q.Len() != 98 {
		t.Errorf("%v came second and %d are left, want %v and 98", second, q.Len(), last)
	}
}
