package cli

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGolden(t *testing.T) {
	for name, command := range map[string]string{
		"app":                "render -f testdata/app",
		"app-outputs":        "render -f testdata/app -f testdata/live.yaml --outputs",
		"application-paused": "validate -f ../examples/application.yaml",
		"application-live":   "render -f ../examples/application.yaml -f testdata/live-database.yaml",
		"fleet":              "render -f testdata/fleet --recursive",
		"kind":               "render -f testdata/kind --recursive",
		"kind-outputs":       "render -f testdata/kind --outputs",
		"kind-valid":         "validate -f testdata/kind --recursive",
		"kind-mistakes":      "validate -f testdata/kind/database.yaml -f testdata/kind-mistakes.yaml",
		"secrets":            "render -f testdata/secrets",
		"secrets-outputs":    "render -f testdata/secrets --outputs",
		"secrets-shown":      "render -f testdata/secrets --show-secrets",
		"validate-clean":     "validate -f testdata/app -f testdata/fleet -f testdata/secrets --recursive",
		"validate-lines":     "validate -f testdata/lines.yaml",
		"render-lines":       "render -f testdata/lines.yaml",
		"validate-mistakes":  "validate -f testdata/mistakes",
		"validate-warnings":  "validate -f testdata/warnings.yaml",
	} {
		t.Run(name, func(t *testing.T) {
			got, path := templet("", command).String(), filepath.Join("testdata", name+".golden")
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(readFile(t, path), got); diff != "" {
				t.Errorf("templet %s (-want +got):\n%s", command, diff)
			}
		})
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
