package charts

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/templet-io/templet/internal/testing/charttest"
)

func TestAnIndexMayPointToARegistry(t *testing.T) {
	archive := pack(t, "1.0.0", 0)
	registry := charttest.NewRegistry(t, charttest.Auth{})
	registry.Add(archive)
	for _, reference := range []string{"/web:1.0.0", "/web"} {
		mustPull(t, web(serveIndex(t, registry.URL+reference, "", http.NotFound).URL), Credentials{}, archive)
	}

	private := charttest.NewRegistry(t, charttest.Auth{Username: "me", Password: "s3cret"})
	private.Add(archive)
	credentials := Credentials{username: "me", password: "s3cret"}
	mustPull(t, web(private.URL), credentials, archive)
	if _, err := NewMemo(Options{}).Fetch(t.Context(), web(serveIndex(t, private.URL+"/web:1.0.0", "", http.NotFound).URL), credentials); err == nil {
		t.Error("the repository's credentials followed its index to another host")
	}
}

func TestATagMayPointToAnImageIndex(t *testing.T) {
	const tagged, image = "/v2/charts/web/manifests/1.0.0", `{"schemaVersion": 2, "layers": []}`
	archive := pack(t, "1.0.0", 0)
	registry := charttest.NewRegistry(t, charttest.Auth{})
	registry.Add(archive)
	chart := httptest.NewRecorder()
	registry.ServeHTTP(chart, httptest.NewRequestWithContext(t.Context(), http.MethodGet, tagged, nil))

	digest := func(manifest string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(manifest))) }
	index := fmt.Sprintf(`{"schemaVersion": 2, "manifests": [{"digest": %q}, {"digest": %q}]}`, digest(image), digest(chart.Body.String()))
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		answer := func(mediaType, body string) {
			w.Header().Set("Content-Type", mediaType)
			_, _ = io.WriteString(w, body)
		}
		switch {
		case r.URL.Path == tagged:
			answer(ocispec.MediaTypeImageIndex, index)
		case strings.HasSuffix(r.URL.Path, digest(image)):
			answer(ocispec.MediaTypeImageManifest, image)
		default:
			registry.ServeHTTP(w, r)
		}
	})
	mustPull(t, web(asRegistry(server)), Credentials{}, archive)
}
