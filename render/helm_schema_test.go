package render

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/templet-io/templet/internal/testing/charttest"
)

const portSchema = `{"enum": [80, "canary"]}`

func refersTo(location string) string {
	return fmt.Sprintf(`{"properties": {"port": {"$ref": %q}}}`, location)
}

func answering(t *testing.T, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestASchemaReadsNoFileOutsideItsChart(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "port.json")
	if err := os.WriteFile(outside, []byte(portSchema), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, files := range map[string]map[string]string{
		"by URL":             {"values.schema.json": refersTo("file://" + outside)},
		"by relative path":   {"values.schema.json": refersTo("../.." + outside)},
		"as its meta-schema": {"values.schema.json": fmt.Sprintf(`{"$schema": "file://%s"}`, outside)},
		"from a remote one":  {"values.schema.json": refersTo(answering(t, `{"$ref": "file://`+outside+`"}`))},
		"from a subchart":    {"charts/db/Chart.yaml": charttest.ChartYAML("db", "1.0.0"), "charts/db/values.schema.json": refersTo(outside)},
	} {
		t.Run(name, func(t *testing.T) {
			helmVersions(t, func(t *testing.T, helm string) {
				failure := chartMustFail(t, chartInput(helm, chartWith(t, files), "{port: 1, db: {port: 1}}"), "only to a file of its chart")
				if strings.Contains(failure.Message, "canary") {
					t.Errorf("the file was read: %s", failure.Message)
				}
			})
		})
	}
}

func TestASchemaFollowsReferences(t *testing.T) {
	for _, location := range []string{"schemas/port.json", answering(t, portSchema)} {
		archive := chartWith(t, map[string]string{"values.schema.json": refersTo(location), "schemas/port.json": portSchema})
		helmVersions(t, func(t *testing.T, helm string) {
			chartMustRender(t, chartInput(helm, archive, "port: 80"))
			chartMustFail(t, chartInput(helm, archive, "port: 1"), "at '/port'")
		})
	}
}
