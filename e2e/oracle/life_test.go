package oracle

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/apply/marks"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/testing/charttest"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

// life is a life.yaml. Its chart is beside it, as the folder "chart" or as chart.tgz.
type life struct {
	Chart   string `json:"chart"`
	Version string `json:"version"`
	// Values has NOTE in the key of an annotation or a label, where the server refuses a space.
	Values string `json:"values"`
	// Random is a regular expression for the fields that differ from run to run, as "Kind NAMESPACE/NAME .path".
	Random string `json:"random"`
	// Expose names more values for templet new, besides those in Values.
	Expose []string `json:"expose"`
	// NeedsContainers is set for a chart that cannot become healthy on simulated Pods.
	NeedsContainers bool `json:"needsContainers"`
}

// outcome is what a step has left.
type outcome struct {
	step    string
	refusal error
	order   []string
	objects []*unstructured.Unstructured
}

const refusedStep, lastStep = "a refused change", "uninstall"

func (r release) live(tool tool) (outcomes []outcome) {
	t := r.T
	defer removeLeftovers(t, r.name)
	note := func(step string, refusal error) {
		if refused := refusal != nil; refused != (step == refusedStep) {
			t.Fatalf("%s with %T: the refusal is %v", step, tool, refusal)
		}
		outcomes = append(outcomes, outcome{step: step, refusal: refusal, order: suite.writes.takeOrder(), objects: liveObjects(t)})
	}
	note("install", tool.change(1, "one"))
	note("the first upgrade", tool.change(2, "two"))
	note("the second upgrade", tool.change(3, "three"))
	note(refusedStep, tool.change(4, "not valid"))
	note("its fix", tool.change(5, "fixed"))
	tool.try(6, "trial")
	note("an upgrade to take back", nil)
	tool.rollBack(7)
	note("the rollback", nil)
	note("an upgrade after that", tool.change(8, "last"))
	tool.uninstall()
	note(lastStep, nil)
	return outcomes
}

func TestAChartLivesAsUnderHelm(t *testing.T) {
	folders := lifeFolders(t, "testdata")
	startCluster(t)
	for _, folder := range folders {
		for _, major := range []string{"3", "4"} {
			t.Run(filepath.Base(folder)+" with Helm "+major, func(t *testing.T) {
				r := newRelease(t, folder, major)
				r.compare(r.live(helm{release: r, binary: os.Getenv("HELM" + major), home: t.TempDir()}), r.live(templet{r}))
			})
		}
	}
}

// lifeFolders returns the folders with a life.yaml, under TEMPLET_LIVES if that is set.
func lifeFolders(t *testing.T, byDefault string) (folders []string) {
	files, err := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("TEMPLET_LIVES"), byDefault), "*", "life.yaml"))
	if must(t, err); len(files) == 0 {
		t.Fatal("there is no life.yaml")
	}
	for _, file := range files {
		folders = append(folders, filepath.Dir(file))
	}
	return folders
}

func newRelease(t *testing.T, folder, major string) release {
	text, err := os.ReadFile(filepath.Join(folder, "life.yaml"))
	must(t, err)
	archive, err := os.ReadFile(filepath.Join(folder, "chart.tgz"))
	if os.IsNotExist(err) {
		archive, err = charttest.PackDir(t, filepath.Join(folder, "chart")), nil
	}
	must(t, err)
	repository := charttest.NewRepository(t, charttest.Auth{})
	repository.Add(archive)
	r := release{T: t, life: yamltest.Parse[life](t, string(text)), name: filepath.Base(folder) + major, major: major, repository: repository.URL}
	_, err = suite.Admin.Kubectl("create", "namespace", r.name)
	must(t, err)
	return r
}

// compare allows for the differences that docs/helm.md lists, and for no other.
func (r release) compare(helm, templet []outcome) {
	random := regexp.MustCompile(cmp.Or(r.Random, "^$"))
	var lastWant, lastGot map[string]string
	for i, want := range helm {
		got := templet[i]
		switch want.step {
		case refusedStep:
			// Helm applies all that the server accepts, and templet leaves no change half made.
			isWrite := func(entry string) bool { return entry == objectsWritten }
			want.order, got.order, want.objects, got.objects = slices.DeleteFunc(want.order, isWrite), slices.DeleteFunc(got.order, isWrite), nil, nil
		case lastStep:
			want.objects, got.objects = withoutLeftovers(want.objects), withoutLeftovers(got.objects)
		}
		if !slices.Equal(want.order, got.order) {
			r.Errorf("%s: Helm's order is\n%q, and templet's\n%q", want.step, want.order, got.order)
		}
		wantFields, gotFields := allFields(want.objects), allFields(got.objects)
		var differences []string
		for _, field := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(keysOf(wantFields), keysOf(gotFields))))) {
			inHelm, inTemplet := wantFields[field], gotFields[field]
			isRandom := random.MatchString(field) && inHelm != "" && inTemplet != ""
			if isRandom && inHelm == lastWant[field] && inTemplet != lastGot[field] {
				differences = append(differences, field+": Helm has kept it, and templet has not")
			} else if !isRandom && inHelm != inTemplet {
				differences = append(differences, fmt.Sprintf("%s: Helm has %.100s, and templet %.100s", field, cmp.Or(inHelm, "nothing"), cmp.Or(inTemplet, "nothing")))
			}
		}
		if len(differences) > 0 {
			r.Errorf("%s: %d fields differ:\n%s", want.step, len(differences), strings.Join(differences[:min(len(differences), 20)], "\n"))
		}
		if want.step != refusedStep {
			lastWant, lastGot = wantFields, gotFields
		}
		r.Logf("%s: %d objects, in the order %q; refusal: %.200v", want.step, len(got.objects), got.order, got.refusal)
	}
}

// withoutLeftovers drops the hooks, which Helm leaves, and the passwords that templet keeps beside a claim.
func withoutLeftovers(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	return slices.DeleteFunc(objects, func(u *unstructured.Unstructured) bool {
		found := object.MarksOf(u)
		return found.HelmHook || marks.ParseRelease(found.ReleasedFrom).ForClaims
	})
}

func allFields(objects []*unstructured.Unstructured) map[string]string {
	all := map[string]string{}
	for _, u := range objects {
		for path, value := range fieldsOf(u) {
			all[object.RefTo(u).String()+" "+path] = value
		}
	}
	return all
}

func keysOf(fields map[string]string) []string { return slices.Collect(maps.Keys(fields)) }
