package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Proxy stands in front of the API server. It records requests, and can fail them.
type Proxy struct {
	server  *httptest.Server
	forward *httputil.ReverseProxy
	// holding counts the requests that a rule has not let go yet.
	holding atomic.Int32

	mu       sync.Mutex
	requests []Request
	rules    []*Rule
	standIns []*StandIn
	watches  map[*Request]context.CancelFunc
	// failures has the time of the last failed request in each namespace.
	failures map[string]time.Time
}

// Request is one request that the proxy received.
type Request struct {
	Method, Path string
	// Selector is the label and field selectors together.
	Selector      string
	Watch, DryRun bool
	// MetadataOnly is set when it asks for no object's content.
	MetadataOnly bool
}

// Rule decides a request's fate. It may block to delay it.
type Rule func(Request) Fault

// Fault is what the proxy does to a request. The zero value forwards it.
type Fault struct {
	// Status is the error code to answer with.
	Status int
	// Lands lets the server carry the request out first, as when only the answer is lost.
	Lands bool
}

// NewProxy starts a proxy with the API server's own certificate.
func (cp *ControlPlane) NewProxy() (*Proxy, error) {
	certificate, err := tls.LoadX509KeyPair(cp.path("server.crt"), cp.path("server.key"))
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cp.certificate)
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{watches: map[*Request]context.CancelFunc{}, forward: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: cp.address})}
	p.forward.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	p.forward.FlushInterval, p.forward.ErrorLog = -1, quiet
	p.failures = map[string]time.Time{}
	p.forward.ModifyResponse = func(response *http.Response) error {
		if response.StatusCode >= http.StatusBadRequest && response.StatusCode != http.StatusNotFound {
			p.noteFailure(response.Request.URL.Path)
		}
		return nil
	}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.EnableHTTP2, p.server.TLS, p.server.Config.ErrorLog = true, &tls.Config{Certificates: []tls.Certificate{certificate}}, quiet
	p.server.StartTLS()
	return p, nil
}

func (p *Proxy) address() string { return p.server.Listener.Addr().String() }

// URL is what a command takes as --server.
func (p *Proxy) URL() string { return p.server.URL }

// Close cuts every connection.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	request := Request{
		Method: r.Method, Path: r.URL.Path, Selector: query.Get("labelSelector") + query.Get("fieldSelector"),
		Watch: query.Get("watch") == "true", DryRun: query.Has("dryRun"),
		MetadataOnly: strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata"),
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	p.mu.Lock()
	p.requests = append(p.requests, request)
	rules, server := slices.Clone(p.rules), p.upstream()
	if request.Watch {
		p.watches[&request] = cancel
	}
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.watches, &request)
	}()
	for _, rule := range rules {
		p.holding.Add(1)
		fault := (*rule)(request)
		p.holding.Add(-1)
		if fault.Status != 0 {
			if fault.Lands && !request.Watch {
				// It lands even if its sender is killed meanwhile.
				server.ServeHTTP(httptest.NewRecorder(), r.WithContext(context.WithoutCancel(ctx)))
			}
			p.noteFailure(request.Path)
			refuse(w, fault.Status)
			return
		}
	}
	server.ServeHTTP(w, r.WithContext(ctx))
}

func (p *Proxy) noteFailure(path string) {
	_, rest, _ := strings.Cut(path, "/namespaces/")
	namespace, _, _ := strings.Cut(rest, "/")
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failures[namespace] = time.Now()
}

func (p *Proxy) lastFailure(namespace string) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[namespace]
}

func refuse(w http.ResponseWriter, code int) {
	answer(w, apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "injected fault", 0, false).ErrStatus)
}

func answer(w http.ResponseWriter, status metav1.Status) {
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

// Intercept applies a rule to every request until lift is called.
func (p *Proxy) Intercept(rule Rule) (lift func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append(p.rules, &rule)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.rules = slices.DeleteFunc(p.rules, func(other *Rule) bool { return other == &rule })
	}
}

// Record returns a function that gives the requests received from now on.
func (p *Proxy) Record() func() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	from := len(p.requests)
	return func() []Request {
		p.mu.Lock()
		defer p.mu.Unlock()
		return slices.Clone(p.requests[from:])
	}
}

// Watches returns the watches that are open.
func (p *Proxy) Watches() (open []Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for request := range p.watches {
		open = append(open, *request)
	}
	return open
}

// DropWatches cuts the open watches that match.
func (p *Proxy) DropWatches(matches func(Request) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for request, cancel := range p.watches {
		if matches(*request) {
			cancel()
		}
	}
}
