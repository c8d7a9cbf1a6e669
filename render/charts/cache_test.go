package charts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	testclock "k8s.io/utils/clock/testing"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/charttest"
)

type testCache struct {
	*Cache
	t    *testing.T
	time *testclock.FakeClock
}

func newTestCache(t *testing.T) testCache {
	c := testCache{Cache: NewCache(t.Context(), Options{}), t: t, time: testclock.NewFakeClock(time.Now())}
	c.clock = c.time
	return c
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	if wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return condition(), nil }) != nil {
		t.Fatalf("gave up waiting until %s", what)
	}
}

// begin asks for a chart that is not cached. The returned function waits to be woken.
func (c testCache) begin(source Source, credentials Credentials) (woken func()) {
	c.t.Helper()
	var done atomic.Bool
	if _, err := c.Get(source, credentials, "test", func() { done.Store(true) }); err == nil {
		c.t.Fatalf("%v is cached already", source)
	}
	return func() { eventually(c.t, "the waiter is woken", done.Load) }
}

func (c testCache) pull(source Source, credentials Credentials) ([]byte, error) {
	c.t.Helper()
	c.begin(source, credentials)()
	return c.Get(source, credentials, "test", nil)
}

func (c testCache) mustPull(source Source) {
	c.t.Helper()
	if _, err := c.pull(source, Credentials{}); err != nil {
		c.t.Fatal(err)
	}
}

// state looks at an entry without counting as a use.
func (c testCache) state(source Source) (known, pulling bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key{source: source}]
	return e != nil, e != nil && e.waiters != nil
}

func (c testCache) mustKnow(want bool, sources ...Source) {
	c.t.Helper()
	for _, source := range sources {
		if known, _ := c.state(source); known != want {
			c.t.Errorf("%s is in the cache: %t, want %t", source.Version, known, want)
		}
	}
}

func publishMany(t *testing.T, server *charttest.Server, count, padding int) (sources []Source) {
	for i := range count {
		source, _ := publish(t, server, fmt.Sprintf("%d.0.0", i), padding)
		sources = append(sources, source)
	}
	return sources
}

func TestCachePullsOnceAndWakesEachWaiterOnce(t *testing.T) {
	onBothServers(t, func(t *testing.T, start startServer) {
		server, cache := start(t, charttest.Auth{}), newTestCache(t)
		source, archive := publish(t, server, "1.0.0", 0)
		server.Hang()
		var wakes [50]atomic.Int32
		for i := range 3 * len(wakes) {
			waiter := i % len(wakes)
			if _, err := cache.Get(source, Credentials{}, fmt.Sprint(waiter), func() { wakes[waiter].Add(1) }); !errors.Is(err, object.ErrPending) {
				t.Fatalf("error = %v, want ErrPending", err)
			}
		}
		server.Recover()
		for i := range wakes {
			eventually(t, "the waiter is woken", func() bool { return wakes[i].Load() > 0 })
		}
		server.Fail()
		for i := range wakes {
			if got, err := cache.Get(source, Credentials{}, fmt.Sprint(i), nil); !bytes.Equal(got, archive) || wakes[i].Load() != 1 {
				t.Fatalf("waiter %d was woken %d times and got %v", i, wakes[i].Load(), err)
			}
		}
		if server.Downloads() != 1 {
			t.Errorf("%d downloads, want 1", server.Downloads())
		}
	})
}

func TestCacheKeepsCredentialsApart(t *testing.T) {
	onBothServers(t, func(t *testing.T, start startServer) {
		server, cache := start(t, charttest.Auth{Username: "me", Password: "right"}), newTestCache(t)
		source, archive := publish(t, server, "1.0.0", 0)
		if got, err := cache.pull(source, Credentials{username: "me", password: "right"}); !bytes.Equal(got, archive) {
			t.Fatal(err)
		}
		for _, other := range []Credentials{{}, {username: "me", password: "wrong"}} {
			if got, err := cache.pull(source, other); got != nil || !strings.Contains(err.Error(), "401") {
				t.Errorf("another credential got %d bytes and %v", len(got), err)
			}
		}
	})
}

func TestCacheBacksOffAndHeals(t *testing.T) {
	onBothServers(t, func(t *testing.T, start startServer) {
		server, cache := start(t, charttest.Auth{}), newTestCache(t)
		source, archive := publish(t, server, "1.0.0", 0)
		server.Fail()
		_, failure := cache.pull(source, Credentials{})
		if failure == nil || !strings.Contains(failure.Error(), "503") {
			t.Fatalf("error = %v, want a 503", failure)
		}
		mustServeFailure := func(wantPulling bool) {
			t.Helper()
			_, err := cache.Get(source, Credentials{}, "other", nil)
			if _, pulling := cache.state(source); err == nil || err.Error() != failure.Error() || pulling != wantPulling {
				t.Fatalf("error = %v and pulling = %t, want the first error and %t", err, pulling, wantPulling)
			}
		}
		for _, seconds := range []time.Duration{1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300} {
			server.Hang()
			cache.time.Step(seconds*time.Second - time.Millisecond)
			mustServeFailure(false)
			cache.time.Step(time.Millisecond)
			mustServeFailure(true)
			woken := cache.begin(source, Credentials{})
			server.Fail()
			woken()
		}
		server.Recover()
		cache.time.Step(maxBackoff)
		if got, err := cache.pull(source, Credentials{}); !bytes.Equal(got, archive) {
			t.Errorf("the cache did not heal: %v", err)
		}
	})
}

func TestCacheNeverRetriesAChartThatIsTooLarge(t *testing.T) {
	server := serveIndex(t, "web.tgz", "", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(maxChartBytes+1))
	})
	cache, source := newTestCache(t), web(server.URL)
	cache.begin(source, Credentials{})()
	cache.time.Step(2 * maxBackoff)
	_, err := cache.Get(source, Credentials{}, "test", nil)
	if _, pulling := cache.state(source); !errors.Is(err, ErrTooLarge) || pulling {
		t.Errorf("error = %v and pulling = %t", err, pulling)
	}
}

func TestCacheEvictsTheLeastRecentlyUsed(t *testing.T) {
	cache := newTestCache(t)
	cache.capacity = 250 << 10
	charts := publishMany(t, charttest.NewRepository(t, charttest.Auth{}), 3, 100<<10)
	cache.mustPull(charts[0])
	cache.mustPull(charts[1])
	if _, err := cache.Get(charts[0], Credentials{}, "test", nil); err != nil {
		t.Fatal(err)
	}
	cache.mustPull(charts[2])
	cache.mustKnow(true, charts[0], charts[2])
	cache.mustKnow(false, charts[1])
	cache.mustPull(charts[1])
}

func TestCacheHoldsAChartForItsWaiter(t *testing.T) {
	cache := newTestCache(t)
	cache.capacity = 150 << 10
	charts := publishMany(t, charttest.NewRepository(t, charttest.Auth{}), 3, 100<<10)
	for _, source := range charts {
		cache.begin(source, Credentials{})()
	}
	if _, err := cache.Get(charts[0], Credentials{}, "test", nil); err != nil {
		t.Fatalf("the woken waiter got %v", err)
	}
	cache.mustKnow(false, charts[0])
	cache.mustKnow(true, charts[1], charts[2])

	cache.time.Step(holdTime)
	eventually(t, "a chart that nobody came for is evicted", func() bool {
		first, _ := cache.state(charts[1])
		second, _ := cache.state(charts[2])
		return first != second
	})
}

func TestLargePullsWaitWhileHeldChartsOverfillTheCache(t *testing.T) {
	server, cache := charttest.NewRepository(t, charttest.Auth{}), newTestCache(t)
	cache.capacity = smallChartBytes
	large := publishMany(t, server, largePulls+1, smallChartBytes)
	for _, source := range large[:largePulls] {
		cache.begin(source, Credentials{})()
	}
	woken := cache.begin(large[largePulls], Credentials{})
	eventually(t, "the last download has started", func() bool { return server.Downloads() == len(large) })
	small, _ := publish(t, server, "9.0.0", 0)
	cache.mustPull(small)
	if _, pulling := cache.state(large[largePulls]); !pulling {
		t.Fatal("a large pull went past the bound")
	}
	cache.time.Step(holdTime)
	woken()
}

func TestCacheForgetsFailures(t *testing.T) {
	server, cache := charttest.NewRepository(t, charttest.Auth{}), newTestCache(t)
	cache.capacity = 3 * entryBytes
	var missing []Source
	for i := range 5 {
		missing = append(missing, Source{URL: server.URL, Name: "web", Version: fmt.Sprintf("%d.0.0", i)})
		cache.begin(missing[i], Credentials{})()
	}
	cache.mustKnow(false, missing[:2]...)
	cache.mustKnow(true, missing[2:]...)

	cache.time.Step(failureLifetime + time.Second)
	cache.begin(missing[0], Credentials{})()
	cache.mustKnow(false, missing[1:]...)
}

func TestHangingRepositoriesHoldUpNoOther(t *testing.T) {
	cache := newTestCache(t)
	var hanging []*charttest.Server
	var waits []func()
	for range 2 * largePulls {
		server := charttest.NewRepository(t, charttest.Auth{})
		server.Hang()
		for _, source := range publishMany(t, server, 3*pullsPerRepository, 0) {
			waits = append(waits, cache.begin(source, Credentials{}))
		}
		eventually(t, "the pulls hang", func() bool { return server.Hanging() >= pullsPerRepository })
		hanging = append(hanging, server)
	}
	healthy, _ := publish(t, charttest.NewRepository(t, charttest.Auth{}), "1.0.0", smallChartBytes)
	cache.mustPull(healthy)

	for _, server := range hanging {
		if server.Requests() != pullsPerRepository {
			t.Errorf("a repository has %d pulls at once, want %d", server.Requests(), pullsPerRepository)
		}
		server.Recover()
	}
	for _, woken := range waits {
		woken()
	}
	if left := len(cache.slots.repositories); left != 0 {
		t.Errorf("%d queues outlive their pulls", left)
	}
}

func TestPullsEndWithTheCachesContext(t *testing.T) {
	server, cache := charttest.NewRepository(t, charttest.Auth{}), newTestCache(t)
	ctx, cancel := context.WithCancel(t.Context())
	cache.ctx = ctx
	server.Hang()
	woken := cache.begin(web(server.URL), Credentials{})
	eventually(t, "the pull hangs", func() bool { return server.Hanging() == 1 })
	cancel()
	woken()
	if _, err := cache.Get(web(server.URL), Credentials{}, "test", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want a cancellation", err)
	}
}
