package charts

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/templet-io/templet/internal/testing/charttest"
)

// front stands before a server. It counts requests, and lets a test answer them instead.
type front struct {
	url      string
	requests atomic.Int64
	refuse   atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func newFront(t *testing.T, server *charttest.Server) *front {
	f := &front{}
	f.answer(0, nil)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.requests.Add(1); !(*f.refuse.Load())(w, r) {
			server.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(listener.Close)
	f.url = strings.Replace(server.URL, server.Host, listener.Listener.Addr().String(), 1)
	return f
}

// answer refuses the requests whose path has one of the parts, or all of them. The code 0 refuses none.
func (f *front) answer(code int, header http.Header, parts ...string) {
	f.refuse.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		refused := code != 0 && len(parts) == 0
		for _, part := range parts {
			refused = refused || strings.Contains(r.URL.Path, part)
		}
		if refused {
			for name, values := range header {
				w.Header()[name] = values
			}
			w.WriteHeader(code)
		}
		return refused
	}))
}

func (f *front) mustCount(t *testing.T, want int64, when string) {
	t.Helper()
	if got := f.requests.Swap(0); got != want {
		t.Fatalf("%d requests %s, want %d", got, when, want)
	}
}

// ask is one retry of the callers. It waits for any pull that it starts, and returns the last answer.
func (c testCache) ask(credentials Credentials, sources ...Source) (archive []byte, err error) {
	c.t.Helper()
	for _, source := range sources {
		_, _ = c.Get(source, credentials, "test", nil)
	}
	eventually(c.t, "the pulls have ended", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, e := range c.entries {
			if e.waiters != nil {
				return false
			}
		}
		last := c.entries[key{source: sources[len(sources)-1], credentials: credentials}]
		archive, err = last.archive, last.err
		return true
	})
	return archive, err
}

func versionsAt(url string, count int) (sources []Source) {
	for i := range count {
		sources = append(sources, Source{URL: url, Name: "web", Version: fmt.Sprintf("%d.0.0", i)})
	}
	return sources
}

func TestRetryAfterIsObeyed(t *testing.T) {
	serverTime := time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)
	date := func(after time.Duration) string { return serverTime.Add(after).Format(http.TimeFormat) }
	for kind, start := range map[string]startServer{"repository": charttest.NewRepository, "registry": charttest.NewRegistry, "schema": charttest.NewRepository} {
		for value, wait := range map[string]time.Duration{
			"600": 10 * time.Minute, date(90 * time.Second): 90 * time.Second,
			"86400": maxRetryAfter, "99999999999999999999": maxRetryAfter, date(48 * time.Hour): maxRetryAfter,
			"0": firstBackoff, "-5": firstBackoff, "soon": firstBackoff, date(-time.Hour): firstBackoff,
		} {
			t.Run(kind+"/"+value, func(t *testing.T) {
				f, cache := newFront(t, start(t, charttest.Auth{})), newTestCache(t)
				source := web(f.url)
				if kind == "schema" {
					source = Source{URL: f.url + "/schema.json"}
				}
				f.answer(http.StatusTooManyRequests, http.Header{"Retry-After": {value}, "Date": {date(0)}})
				if _, err := cache.ask(Credentials{}, source); err == nil || !strings.Contains(err.Error(), "429") {
					t.Fatalf("error = %v, want a 429", err)
				}
				f.mustCount(t, 1, "at first")
				cache.time.Step(wait - time.Millisecond)
				_, _ = cache.ask(Credentials{}, source)
				f.mustCount(t, 0, "before the time is up")
				cache.time.Step(time.Millisecond)
				_, _ = cache.ask(Credentials{}, source)
				f.mustCount(t, 1, "when it is")
			})
		}
	}
}

func TestTheChartsOfAFailingHostBackOffTogether(t *testing.T) {
	onBothServers(t, func(t *testing.T, start startServer) {
		server, cache := start(t, charttest.Auth{}), newTestCache(t)
		publishMany(t, server, 20, 0)
		f := newFront(t, server)
		sources := versionsAt(f.url, 20)
		f.answer(http.StatusServiceUnavailable, nil)
		_, err := cache.ask(Credentials{}, sources...)
		if err == nil || !strings.Contains(err.Error(), "chart web 19.0.0 from") || !strings.Contains(err.Error(), "503") {
			t.Fatalf("error = %v, want the 503 under the chart's own name", err)
		}
		atFirst := int64(pullsPerRepository)
		if strings.HasPrefix(f.url, "oci:") {
			// No index fails for all of them.
			atFirst = int64(len(sources))
		}
		if got := f.requests.Swap(0); got > atFirst {
			t.Fatalf("%d requests at first, want at most %d", got, atFirst)
		}
		sources = append(sources, web(f.url+"/a"), web(f.url+"/b"), web(f.url+"/c"))
		_, _ = cache.ask(Credentials{}, sources...)
		f.mustCount(t, 3, "for three new URLs")
		for delay := firstBackoff; delay < 2*maxBackoff; delay *= 2 {
			cache.time.Step(min(delay, maxBackoff) - time.Millisecond)
			_, _ = cache.ask(Credentials{}, sources...)
			f.mustCount(t, 0, "during the back-off")
			cache.time.Step(time.Millisecond)
			_, _ = cache.ask(Credentials{}, sources...)
			f.mustCount(t, 1, "after it")
		}

		f.answer(0, nil)
		cache.time.Step(maxBackoff)
		_, _ = cache.ask(Credentials{}, sources[:20]...)
		for _, source := range sources[:20] {
			if _, err := cache.ask(Credentials{}, source); err != nil {
				t.Errorf("once the host is back: %v", err)
			}
		}
	})
}

func TestAWrongPasswordIsTriedOnceForAllChartsAndTheRightOneAtOnce(t *testing.T) {
	server, cache := charttest.NewRepository(t, charttest.Auth{Username: "me", Password: "right"}), newTestCache(t)
	sources, wrong := publishMany(t, server, 10, 0), Credentials{username: "me", password: "wrong"}
	for _, source := range sources {
		if _, err := cache.ask(wrong, source); err == nil || !strings.Contains(err.Error(), "401") {
			t.Fatalf("error = %v, want a 401", err)
		}
	}
	if server.Requests() != 1 {
		t.Errorf("%d requests, want 1", server.Requests())
	}
	if _, err := cache.ask(Credentials{username: "me", password: "right"}, sources[0]); err != nil {
		t.Error(err)
	}
}

func TestRetryAfterHoldsTheWholeHostButNoOtherCredential(t *testing.T) {
	server, cache := charttest.NewRepository(t, charttest.Auth{}), newTestCache(t)
	publish(t, server, "1.0.0", 0)
	f := newFront(t, server)
	f.answer(http.StatusServiceUnavailable, http.Header{"Retry-After": {"600"}}, ".tgz")
	_, _ = cache.ask(Credentials{}, web(f.url))
	f.mustCount(t, 2, "for the index and the archive")
	f.answer(0, nil)
	if _, err := cache.ask(Credentials{}, web(f.url+"/other")); err == nil || !strings.Contains(err.Error(), "503") {
		t.Errorf("error = %v, want the 503", err)
	}
	f.mustCount(t, 0, "for another URL")
	if _, err := cache.ask(Credentials{token: "paid"}, web(f.url)); err != nil {
		t.Error(err)
	}
}

func TestOneBrokenChartHoldsUpNoOther(t *testing.T) {
	for name, test := range map[string]struct {
		start startServer
		part  string
	}{
		"its archive":  {charttest.NewRepository, "web-0.0.0.tgz"},
		"its manifest": {charttest.NewRegistry, "manifests/0.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			server, cache := test.start(t, charttest.Auth{}), newTestCache(t)
			publishMany(t, server, 2, 0)
			f := newFront(t, server)
			f.answer(http.StatusInternalServerError, nil, test.part)
			broken, sound := versionsAt(f.url, 2)[0], versionsAt(f.url, 2)[1]
			for delay := firstBackoff; delay < maxBackoff; delay *= 2 {
				cache.time.Step(delay)
				_, _ = cache.ask(Credentials{}, broken)
			}
			if _, err := cache.ask(Credentials{}, broken, sound); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAnotherServersRetryAfterHoldsOnlyThoseWhoAreSentThere(t *testing.T) {
	for name, answer := range map[string]func(w http.ResponseWriter, r *http.Request, elsewhere string){
		"by an index": func(w http.ResponseWriter, _ *http.Request, elsewhere string) {
			_, _ = fmt.Fprintf(w, "entries: {web: [{version: 1.0.0, urls: [%q]}]}", elsewhere+"/web.tgz")
		},
		"by a redirect": func(w http.ResponseWriter, r *http.Request, elsewhere string) {
			http.Redirect(w, r, elsewhere, http.StatusFound)
		},
	} {
		t.Run(name, func(t *testing.T) {
			server, cache := charttest.NewRepository(t, charttest.Auth{}), newTestCache(t)
			publish(t, server, "1.0.0", 0)
			shared, elsewhere := newFront(t, server), newFront(t, server)
			elsewhere.answer(http.StatusTooManyRequests, http.Header{"Retry-After": {"3600"}})
			shared.refuse.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
				isTenants := strings.HasPrefix(r.URL.Path, "/tenant/")
				if isTenants {
					answer(w, r, elsewhere.url)
				}
				return isTenants
			}))
			_, _ = cache.ask(Credentials{}, web(shared.url+"/tenant"))
			if _, err := cache.ask(Credentials{}, web(shared.url)); err != nil {
				t.Error(err)
			}
			cache.time.Step(maxRetryAfter - time.Second)
			_, _ = cache.ask(Credentials{}, web(shared.url+"/tenant"))
			elsewhere.mustCount(t, 1, "before the time is up")
		})
	}
}

func TestAnUnchangedIndexIsNotReadAgain(t *testing.T) {
	type version struct {
		text     string
		modified time.Time
	}
	archive := charttest.Pack(t, map[string]string{"Chart.yaml": charttest.ChartYAML("web", "1.0.0")})
	for name, test := range map[string]struct {
		etag bool
		// age is that of the index when it is first served.
		age       time.Duration
		wantReads int64
	}{
		"by its ETag":                         {etag: true, wantReads: 2},
		"by its time":                         {age: time.Minute, wantReads: 2},
		"unless it may change in that second": {wantReads: 5},
	} {
		t.Run(name, func(t *testing.T) {
			var current atomic.Pointer[version]
			var reads atomic.Int64
			var uploaded atomic.Bool
			serverTime := time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/index.yaml" {
					if !uploaded.Load() {
						w.WriteHeader(http.StatusNotFound)
					}
					_, _ = w.Write(archive)
					return
				}
				index := current.Load()
				if w.Header().Set("Date", serverTime.Format(http.TimeFormat)); test.etag {
					w.Header().Set("ETag", fmt.Sprintf(`W/"%d"`, len(index.text)))
				}
				recorded := httptest.NewRecorder()
				recorded.Header()["Etag"] = w.Header()["Etag"]
				if http.ServeContent(recorded, r, "", index.modified, strings.NewReader(index.text)); recorded.Code == http.StatusOK {
					reads.Add(1)
				}
				http.ServeContent(w, r, "", index.modified, strings.NewReader(index.text))
			}))
			t.Cleanup(server.Close)
			cache := newTestCache(t)
			retry := func(wantError string) {
				t.Helper()
				cache.time.Step(maxBackoff)
				got, err := cache.ask(Credentials{}, web(server.URL))
				if !strings.Contains(fmt.Sprint(err), wantError) || err == nil && !bytes.Equal(got, archive) {
					t.Fatalf("got %d bytes and %v, want %q", len(got), err, wantError)
				}
			}
			current.Store(&version{"entries: {}", serverTime.Add(-test.age)})
			retry("does not list this chart")
			retry("does not list this chart")
			current.Store(&version{"entries: {web: [{version: 1.0.0, urls: [web.tgz]}]}", serverTime.Add(-test.age / 2)})
			retry("404")
			retry("404")
			uploaded.Store(true)
			retry("<nil>")
			if reads.Load() != test.wantReads {
				t.Errorf("the index was read %d times, want %d", reads.Load(), test.wantReads)
			}
		})
	}
}
