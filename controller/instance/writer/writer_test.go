package writer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/controller/work"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/metrics"
)

// server holds one instance, and is also a cache of it that never lags.
type server struct {
	latency time.Duration

	mu                sync.Mutex
	instance          api.TemplateInstance
	writes, conflicts int
}

func (s *server) Get(object.Key) *api.TemplateInstance {
	s.mu.Lock()
	defer s.mu.Unlock()
	return api.Clone(&s.instance)
}

func (*server) Kind(object.Key) *kinds.Kind         { return nil }
func (*server) Wrote(*unstructured.Unstructured)    {}
func (*server) WroteInstance(*api.TemplateInstance) {}
func (*server) Read(*unstructured.Unstructured)     {}

func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	if trace := httptrace.ContextClientTrace(request.Context()); trace != nil && trace.GetConn != nil {
		trace.GetConn("")
	}
	time.Sleep(s.latency)
	s.mu.Lock()
	defer s.mu.Unlock()
	if request.Method != http.MethodGet {
		sent, err := decodeWrite(request)
		if err != nil {
			return nil, err
		}
		if sent.ResourceVersion != s.instance.ResourceVersion {
			s.conflicts++
			return &http.Response{StatusCode: http.StatusConflict, Body: http.NoBody}, nil
		}
		s.writes++
		s.instance.ResourceVersion += "1"
		if s.instance.Finalizers = sent.Finalizers; request.Method == http.MethodPut {
			s.instance.Status = sent.Status
		}
	}
	body, err := json.Marshal(s.instance)
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body))}, err
}

// decodeWrite reads a whole instance, or the parts that a patch of the finalizer sets.
func decodeWrite(request *http.Request) (sent api.TemplateInstance, err error) {
	if request.Method == http.MethodPut {
		err = json.NewDecoder(request.Body).Decode(&sent)
		return sent, err
	}
	var patch []struct {
		Path  string
		Value json.RawMessage
	}
	err = json.NewDecoder(request.Body).Decode(&patch)
	for _, operation := range patch {
		if into := map[string]any{"/metadata/finalizers": &sent.Finalizers, "/metadata/resourceVersion": &sent.ResourceVersion}[operation.Path]; into != nil {
			err = errors.Join(err, json.Unmarshal(operation.Value, into))
		}
	}
	return sent, err
}

type slowLimiter struct {
	flowcontrol.RateLimiter
	delay time.Duration
}

func (l slowLimiter) Wait(context.Context) error {
	time.Sleep(l.delay)
	return nil
}

// running returns a Writer with one output worker. Its apply client waits that long before each request.
func running(t *testing.T, s *server, throttle time.Duration) *Writer {
	client := func(delay time.Duration) dynamic.Interface {
		return dynamic.NewForConfigOrDie(&rest.Config{Host: "http://127.0.0.1", Transport: s, RateLimiter: slowLimiter{delay: delay}})
	}
	s.instance.TypeMeta = metav1.TypeMeta{APIVersion: api.GroupVersion, Kind: api.KindInstance}
	s.instance.ObjectMeta = metav1.ObjectMeta{Namespace: "n", Name: "i", UID: "u", ResourceVersion: "1"}
	config := &Config{
		ApplyClient: client(throttle), OutputsClient: client(0), Instances: s, Backlog: &Backlog{}, Metrics: metrics.New(prometheus.NewRegistry()),
		WakeNeighbours: func(object.Key) {},
		Followed:       func(*api.InstanceStatus) (*engine.Template, error) { return nil, nil },
	}
	w := New(config, object.Key{Namespace: "n", Name: "i"}, Objects{})
	config.Queue = work.NewQueue("outputs", time.Second, 1, config.Metrics, func(ctx context.Context, _ object.Key) work.Next { return w.Refresh(ctx) })
	t.Cleanup(config.Queue.ShutDown)
	go config.Queue.Work(t.Context(), t.Context())
	return w
}

// An orphaning delete stands for any news on the outputs path.
func TestTheOutputsPathDoesNotWaitForAPass(t *testing.T) {
	store := func(ctx context.Context, w *Writer) error {
		return w.Store(ctx, Update{UID: "u", Status: &api.InstanceStatus{InputsDigest: "new"}})
	}
	finalize := func(ctx context.Context, w *Writer) error { return w.SetFinalizer(ctx, Update{UID: "u"}, true) }
	for name, c := range map[string]struct {
		pass              func(context.Context, *Writer) error
		throttle, latency time.Duration
		within            time.Duration
		conflicts         int
	}{
		"a throttled status is overtaken":    {pass: store, throttle: time.Minute, within: throttledAfter, conflicts: 1},
		"a throttled finalizer is overtaken": {pass: finalize, throttle: time.Minute, within: throttledAfter, conflicts: 1},
		"a status on its way goes first":     {pass: store, latency: time.Second, within: 2 * time.Second},
		"a finalizer on its way goes first":  {pass: finalize, latency: time.Second, within: 2 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &server{latency: c.latency}
				w, passed := running(t, s, c.throttle), make(chan error, 1)
				go func() { passed <- c.pass(t.Context(), w) }()
				synctest.Wait()

				w.NoteOrphaning("u")
				// This returns only if the worker is not stuck on the lock.
				synctest.Wait()
				time.Sleep(c.within)
				synctest.Wait()
				if !s.Get(w.key).Status.Orphaning {
					t.Errorf("the outputs path has not written after %v", c.within)
				}

				if err := <-passed; err != nil {
					t.Fatal(err)
				}
				synctest.Wait()
				got := s.Get(w.key)
				passLanded := got.Status.InputsDigest == "new" || slices.Contains(got.Finalizers, api.FinalizerInstance)
				if !passLanded || !got.Status.Orphaning {
					t.Errorf("a write is lost: %+v", got)
				}
				if s.writes != 2 || s.conflicts != c.conflicts {
					t.Errorf("%d writes and %d conflicts, want 2 and %d", s.writes, s.conflicts, c.conflicts)
				}
			})
		})
	}
}

func TestAnOrphaningDeleteDoesNotCarryOverToTheNextInstanceOfTheName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{}
		w := running(t, s, 0)
		w.NoteOrphaning("earlier")
		synctest.Wait()
		if s.Get(w.key).Status.Orphaning {
			t.Error("the new instance is orphaning")
		}
	})
}
