package charttest

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
)

// Server is a chart repository or a registry. It stops when the test ends.
type Server struct {
	// URL is what a Template gives as its repository's url.
	URL string
	// Host is the address and port.
	Host string

	t     testing.TB
	auth  Auth
	store store

	requests, downloads, hanging atomic.Int64

	mu      sync.Mutex
	failing bool
	// resume is closed to end a hang, and nil when there is none.
	resume chan struct{}
}

// store is what differs between a repository and a registry.
type store interface {
	http.Handler
	add(t testing.TB, chart metadata, archive []byte)
	isDownload(*http.Request) bool
}

func start(t testing.TB, auth Auth, charts store) *Server {
	s := &Server{t: t, auth: auth, store: charts}
	listener := serveAtNewAddress(s)
	s.Host = listener.Listener.Addr().String()
	t.Cleanup(func() {
		s.Recover()
		listener.Close()
	})
	return s
}

// usedAddresses keeps a controller that outlives a test from taking another test's chart out of its cache.
var usedAddresses sync.Map

func serveAtNewAddress(handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	if _, used := usedAddresses.LoadOrStore(server.URL, true); !used {
		return server
	}
	defer server.Close()
	return serveAtNewAddress(handler)
}

// Add publishes a packed chart under the name and version in its Chart.yaml.
func (s *Server) Add(archive []byte) {
	s.t.Helper()
	s.store.add(s.t, readMetadata(s.t, archive), archive)
}

// Downloads counts the permitted requests for a chart's archive.
func (s *Server) Downloads() int { return int(s.downloads.Load()) }

// Requests counts all requests.
func (s *Server) Requests() int { return int(s.requests.Load()) }

// Hanging counts the requests that Hang is holding now.
func (s *Server) Hanging() int { return int(s.hanging.Load()) }

// Hang holds every request unanswered, until Fail or Recover answers it.
func (s *Server) Hang() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.resume == nil {
		s.resume = make(chan struct{})
	}
}

// Fail answers every request with 503, until Recover.
func (s *Server) Fail() { s.answer(true) }

// Recover undoes Hang and Fail.
func (s *Server) Recover() { s.answer(false) }

func (s *Server) answer(failing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failing = failing
	if s.resume != nil {
		close(s.resume)
		s.resume = nil
	}
}

// ServeHTTP lets a test put the server behind TLS or a handler of its own.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	switch {
	case !s.available(r):
		http.Error(w, "down for the test", http.StatusServiceUnavailable)
	case r.URL.Path == tokenPath:
		s.auth.issueToken(w, r)
	case !s.auth.permits(r):
		s.auth.challenge(w, r)
	default:
		if r.Method == http.MethodGet && s.store.isDownload(r) {
			s.downloads.Add(1)
		}
		s.store.ServeHTTP(w, r)
	}
}

// available waits out a hang.
func (s *Server) available(r *http.Request) bool {
	s.mu.Lock()
	failing, resume := s.failing, s.resume
	s.mu.Unlock()
	if resume == nil {
		return !failing
	}
	s.hanging.Add(1)
	select {
	case <-resume:
	case <-r.Context().Done():
	}
	s.hanging.Add(-1)
	return r.Context().Err() == nil && s.available(r)
}
