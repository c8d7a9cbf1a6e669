package charttest

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
)

const registryPath = "/charts"

// NewRegistry starts an OCI registry that speaks plain HTTP.
func NewRegistry(t testing.TB, auth Auth) *Server {
	s := start(t, auth, &ociRegistry{Handler: registry.New(registry.Logger(log.New(io.Discard, "", 0)))})
	s.URL = "oci://" + s.Host + registryPath
	return s
}

type ociRegistry struct {
	http.Handler
	// archives is the set of the charts' digests.
	archives sync.Map
}

// add stores a chart as "helm push" does.
func (r *ociRegistry) add(t testing.TB, chart metadata, archive []byte) {
	t.Helper()
	repository := path.Join("/v2", registryPath, chart.Name)
	config, err := json.Marshal(chart)
	check(t, err)
	layer := r.pushBlob(t, repository, "application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)
	r.archives.Store(layer.Digest.String(), true)
	manifest, err := json.Marshal(ocispec.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2},
		Config:    r.pushBlob(t, repository, "application/vnd.cncf.helm.config.v1+json", config),
		Layers:    []ocispec.Descriptor{layer},
	})
	check(t, err)
	tag := strings.ReplaceAll(chart.Version, "+", "_")
	r.create(t, http.MethodPut, repository+"/manifests/"+tag, ocispec.MediaTypeImageManifest, manifest)
}

func (r *ociRegistry) pushBlob(t testing.TB, repository, mediaType string, blob []byte) ocispec.Descriptor {
	t.Helper()
	descriptor := content.NewDescriptorFromBytes(mediaType, blob)
	r.create(t, http.MethodPost, repository+"/blobs/uploads/?digest="+descriptor.Digest.String(), mediaType, blob)
	return descriptor
}

// create goes around the server, so that neither auth nor an outage stops it.
func (r *ociRegistry) create(t testing.TB, method, target, mediaType string, body []byte) {
	t.Helper()
	request, response := httptest.NewRequest(method, target, bytes.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", mediaType)
	r.ServeHTTP(response, request)
	if response.Code != http.StatusCreated {
		t.Fatalf("%s %s: %d %s", method, target, response.Code, response.Body)
	}
}

func (r *ociRegistry) isDownload(request *http.Request) bool {
	_, isArchive := r.archives.Load(path.Base(request.URL.Path))
	return isArchive
}
