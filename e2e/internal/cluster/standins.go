package cluster

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

// StandIn makes the API server behave like a server that cannot run in a test.
type StandIn func(server http.Handler) http.Handler

// Emulate puts a stand-in in front of the API server until lift is called.
func (p *Proxy) Emulate(standIn StandIn) (lift func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.standIns = append(p.standIns, &standIn)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.standIns = slices.DeleteFunc(p.standIns, func(other *StandIn) bool { return other == &standIn })
	}
}

// upstream is the API server behind its stand-ins. The caller holds p.mu.
func (p *Proxy) upstream() http.Handler {
	var server http.Handler = p.forward
	for _, standIn := range p.standIns {
		server = (*standIn)(server)
	}
	return server
}

// NoEndBookmark serves a streaming list of a resource as an ordinary watch.
// The objects arrive, and the bookmark that would end them never does.
func NoEndBookmark(resource string) StandIn {
	return func(server http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if query := r.URL.Query(); strings.HasSuffix(r.URL.Path, "/"+resource) && query.Get("sendInitialEvents") == "true" {
				for _, option := range []string{"sendInitialEvents", "resourceVersionMatch", "resourceVersion", "allowWatchBookmarks"} {
					query.Del(option)
				}
				r = r.Clone(r.Context())
				r.URL.RawQuery = query.Encode()
			}
			server.ServeHTTP(w, r)
		})
	}
}

// NoVersionOnCreate refuses to create a resource with a resourceVersion, in the words of Calico's
// aggregated server. The refusal comes from storage, which a dry run does not reach.
func NoVersionOnCreate(resource string, code int32, reason metav1.StatusReason) StandIn {
	return func(server http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path+"/", "/"+resource+"/") && !r.URL.Query().Has("dryRun") && creates(server, r) {
				if version := sentVersion(r); version != "" {
					answer(w, metav1.Status{
						Status: metav1.StatusFailure, Code: code, Reason: reason,
						Message: fmt.Sprintf("error with field Metadata.ResourceVersion = '%s' (field must not be set for a Create request)", version),
					})
					return
				}
			}
			server.ServeHTTP(w, r)
		})
	}
}

// creates tells whether a request is a create, or an apply of an object that does not exist.
func creates(server http.Handler, r *http.Request) bool {
	if r.Header.Get("Content-Type") != string(types.ApplyYAMLPatchType) {
		return r.Method == http.MethodPost
	}
	read, found := r.Clone(r.Context()), httptest.NewRecorder()
	read.Method, read.Body, read.ContentLength, read.URL.RawQuery = http.MethodGet, http.NoBody, 0, ""
	server.ServeHTTP(found, read)
	return found.Code == http.StatusNotFound
}

// sentVersion leaves the body for the server to read, and to refuse if it is malformed.
func sentVersion(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var sent metav1.PartialObjectMetadata
	_ = yaml.Unmarshal(body, &sent)
	return sent.ResourceVersion
}
