package verdict

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	fielderrors "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/templet-io/templet/internal/crdschema"
	"github.com/templet-io/templet/internal/testing/realcrds"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

// statuses is an entry of testdata/statuses.yaml.
type statuses struct {
	APIVersion string
	Kinds      []string
	// Cases has an object's members and the verdict, by name.
	Cases map[string][2]string
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestTheTableAgainstRealCRDs(t *testing.T) {
	crds := map[string]map[string]*apiextensionsv1.CustomResourceDefinition{}
	type rowAndKind struct {
		check *Check
		kind  string
	}
	seen := map[rowAndKind][]string{}
	for _, entry := range yamltest.Parse[[]statuses](t, read(t, "testdata/statuses.yaml")) {
		for _, name := range entry.Kinds {
			kind := schema.FromAPIVersionAndKind(entry.APIVersion, name)
			if crds[kind.Group] == nil {
				crds[kind.Group] = realcrds.OfGroup(t, kind.Group)
			}
			theirs := schemaOf(t, crds[kind.Group][name], kind)
			for title, c := range entry.Cases {
				u := objectOf(t, entry.APIVersion, name, c[0])
				t.Run(kind.GroupKind().String()+"/"+title, func(t *testing.T) {
					admit(t, theirs, u)
					expect(t, u, c[1])
				})
				key := rowAndKind{builtInCheck(kind.GroupKind(), u.Object), name}
				state, _, _ := strings.Cut(c[1], " ")
				seen[key] = append(seen[key], state)
			}
		}
	}
	for _, one := range table() {
		compiled, err := one.compiled()
		if err != nil {
			t.Errorf("%s %v: %v", one.Project, one.Kinds, err)
		}
		needed := map[string]bool{"healthy": true, "progressing": one.Healthy != "true", "failed": one.Failed != "", "paused": one.Paused != ""}
		for _, kind := range one.Kinds {
			var states []string
			for key, more := range seen {
				if key.check == compiled.check && (key.kind == kind || kind == "*") {
					states = append(states, more...)
				}
			}
			for state, isNeeded := range needed {
				if isNeeded && !slices.Contains(states, state) {
					t.Errorf("%s's %s has no case that is %s", one.Project, kind, state)
				}
			}
		}
	}
}

func schemaOf(t *testing.T, crd *apiextensionsv1.CustomResourceDefinition, kind schema.GroupVersionKind) *crdschema.Schema {
	t.Helper()
	if crd == nil {
		t.Fatalf("there is no CRD for %s", kind)
	}
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Name == kind.Version && v.Served
	})
	if i < 0 {
		t.Fatalf("its CRD does not serve %s", kind)
	}
	compiled, err := crdschema.Compile(crd.Spec.Versions[i].Schema.OpenAPIV3Schema, crdschema.Resource, nil)
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

// admit does to an object what the API server would. A case gives only the fields of the spec that matter to health.
func admit(t *testing.T, theirs *crdschema.Schema, u *unstructured.Unstructured) {
	t.Helper()
	if pruned := theirs.Coerce(u.Object); len(pruned) > 0 {
		t.Errorf("the CRD has no %v", pruned)
	}
	for _, fault := range theirs.CheckValues(u.Object) {
		if isOmission := fault.Type == fielderrors.ErrorTypeRequired && strings.HasPrefix(fault.Field, "spec"); !isOmission {
			t.Errorf("the CRD refuses it: %v", fault)
		}
	}
}

func TestTheManualListsTheTable(t *testing.T) {
	want := map[string][]string{}
	for _, one := range table() {
		names := one.Kinds
		if slices.Contains(names, "*") {
			names = one.Groups
		}
		want[one.Project] = sets.List(sets.New(want[one.Project]...).Insert(names...))
	}
	_, section, _ := strings.Cut(read(t, "../../docs/health.md"), "\n| Project | Kinds |")
	section, _, _ = strings.Cut(section, "\n\n")
	got, inCode := map[string][]string{}, regexp.MustCompile("`([^`]+)`")
	for _, line := range strings.Split(section, "\n")[2:] {
		cells, names := strings.Split(line, "|"), map[string]bool{}
		for _, match := range inCode.FindAllStringSubmatch(cells[2], -1) {
			names[match[1]] = true
		}
		got[strings.TrimSpace(cells[1])] = slices.Sorted(maps.Keys(names))
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("docs/health.md (-kinds.yaml +manual):\n%s", difference)
	}
}
