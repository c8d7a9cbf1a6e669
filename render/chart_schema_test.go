package render

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/templet-io/templet/internal/testing/charttest"
)

const (
	portSchema   = `{"enum": [80, "canary"]}`
	remoteSchema = "https://schemas.invalid/port.json"
)

func withRemoteSchema(in Input, document string) Input {
	in.Answers.Schemas = map[string][]byte{remoteSchema: []byte(document)}
	return in
}

func refersTo(location string) string {
	return fmt.Sprintf(`{"properties": {"port": {"$ref": %q}}}`, location)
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
		"from a remote one":  {"values.schema.json": refersTo(remoteSchema)},
		"from a subchart":    {"charts/db/Chart.yaml": charttest.ChartYAML("db", "1.0.0"), "charts/db/values.schema.json": refersTo(outside)},
	} {
		t.Run(name, func(t *testing.T) {
			helmVersions(t, func(t *testing.T, helm string) {
				in := chartInput(helm, chartWith(t, files), "{port: 1, db: {port: 1}}")
				failure := chartMustFail(t, withRemoteSchema(in, `{"$ref": "file://`+outside+`"}`), "only to a file of its chart")
				if strings.Contains(failure.Message, "canary") {
					t.Errorf("the file was read: %s", failure.Message)
				}
			})
		})
	}
}

func TestASchemaFollowsReferences(t *testing.T) {
	for _, location := range []string{"schemas/port.json", remoteSchema} {
		archive := chartWith(t, map[string]string{"values.schema.json": refersTo(location), "schemas/port.json": portSchema})
		helmVersions(t, func(t *testing.T, helm string) {
			chartMustRender(t, withRemoteSchema(chartInput(helm, archive, "port: 80"), portSchema))
			chartMustFail(t, withRemoteSchema(chartInput(helm, archive, "port: 1"), portSchema), "at '/port'")
		})
	}
}

func TestARenderAsksForARemoteSchema(t *testing.T) {
	archive := chartWith(t, map[string]string{"values.schema.json": refersTo(remoteSchema)})
	if result, failure := Run(chartInput("v3", archive, "port: 80")); failure == nil || result.Requests.Schema != remoteSchema {
		t.Errorf("got the request %q and the failure %v", result.Requests.Schema, failure)
	}
}
