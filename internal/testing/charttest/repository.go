package charttest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"
)

// NewRepository starts an HTTP chart repository.
func NewRepository(t testing.TB, auth Auth) *Server {
	s := start(t, auth, &repository{
		entries: map[string][]indexEntry{},
		files:   map[string][]byte{"/index.yaml": []byte("apiVersion: v1\nentries: {}\n")},
	})
	s.URL = "http://" + s.Host
	return s
}

type repository struct {
	mu      sync.Mutex
	entries map[string][]indexEntry
	files   map[string][]byte
}

type indexEntry struct {
	Chart  metadata `yaml:",inline"`
	Digest string   `yaml:"digest"`
	URLs   []string `yaml:"urls"`
}

func (r *repository) add(t testing.TB, chart metadata, archive []byte) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	file := fmt.Sprintf("%s-%s.tgz", chart.Name, chart.Version)
	others := slices.DeleteFunc(r.entries[chart.Name], func(entry indexEntry) bool { return entry.Chart.Version == chart.Version })
	r.entries[chart.Name] = append(others, indexEntry{Chart: chart, Digest: fmt.Sprintf("%x", sha256.Sum256(archive)), URLs: []string{file}})
	index, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "entries": r.entries})
	check(t, err)
	r.files["/"+file], r.files["/index.yaml"] = archive, index
}

func (r *repository) isDownload(request *http.Request) bool {
	return strings.HasSuffix(request.URL.Path, ".tgz")
}

func (r *repository) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	file, found := r.files[request.URL.Path]
	r.mu.Unlock()
	if !found {
		http.NotFound(w, request)
		return
	}
	_, _ = w.Write(file)
}
