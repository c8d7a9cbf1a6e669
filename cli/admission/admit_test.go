package admission_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/manifests/crds"
)

func load(t *testing.T) *admission.Schemas {
	t.Helper()
	schemas, err := admission.Load(crds.Files)
	if err != nil {
		t.Fatal(err)
	}
	return schemas
}

func read(t *testing.T, path string) (u *unstructured.Unstructured, firstLine string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	u = &unstructured.Unstructured{}
	if err := yaml.Unmarshal(data, u); err != nil {
		t.Fatal(err)
	}
	u.SetNamespace("default")
	firstLine, _, _ = strings.Cut(string(data), "\n")
	return u, firstLine
}

func eachCase(t *testing.T, folder string, check func(t *testing.T, firstLine string, refusals []admission.Refusal)) {
	schemas := load(t)
	paths, _ := filepath.Glob(filepath.Join("testdata", folder, "*.yaml"))
	if len(paths) == 0 {
		t.Fatalf("no cases in %s", folder)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			u, firstLine := read(t, path)
			_, refusals := schemas.Admit(t.Context(), u)
			check(t, firstLine, refusals)
		})
	}
}

func TestAccepted(t *testing.T) {
	eachCase(t, "accepted", func(t *testing.T, _ string, refusals []admission.Refusal) {
		if len(refusals) > 0 {
			t.Errorf("refused: %+v", refusals)
		}
	})
}

func TestRefused(t *testing.T) {
	eachCase(t, "refused", func(t *testing.T, firstLine string, refusals []admission.Refusal) {
		want, ok := strings.CutPrefix(firstLine, "# want: ")
		if !ok || !slices.ContainsFunc(refusals, func(refusal admission.Refusal) bool { return strings.Contains(refusal.Message, want) }) {
			t.Errorf("refusals %+v do not satisfy %q", refusals, firstLine)
		}
	})
}

func TestAdmitDefaultsACopy(t *testing.T) {
	u, _ := read(t, "testdata/accepted/template-sync-default.yaml")
	generate := map[string]any{}
	u.Object["spec"].(map[string]any)["parameters"] = []any{map[string]any{"name": "password", "generate": generate}}
	admitted, _ := load(t).Admit(t.Context(), u)
	if parameters := jsonvalue.Text(admitted.Object["spec"].(map[string]any)["parameters"]); !strings.Contains(parameters, `"length":32`) {
		t.Errorf("parameters = %s, want a length of 32", parameters)
	}
	if len(generate) > 0 {
		t.Error("the argument was changed")
	}
}
