package render

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/testing/charttest"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

func hookJob(metadata, events string) string {
	return "---\n{apiVersion: batch/v1, kind: Job, metadata: {" + metadata + ", annotations: {helm.sh/hook: " + events + "}}}\n"
}

func withPatches(t *testing.T, in Input, patches string) Input {
	in.Chart.Patches, in.Chart.RunHooks = yamltest.Parse[[]api.Patch](t, patches), true
	return in
}

// labelling is an entry of patches that labels its target.
func labelling(target string) string {
	return "[{patch: '{kind: Any, metadata: {name: any, labels: {patched: it}}}', target: {" + target + "}}]"
}

func TestPatchedChartGolden(t *testing.T) {
	patches, err := os.ReadFile("testdata/patched/patches.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile("testdata/patched/objects.golden")
	if err != nil {
		t.Fatal(err)
	}
	helmVersions(t, func(t *testing.T, helm string) {
		in := withPatches(t, chartInput(helm, charttest.PackDir(t, "testdata/patched/chart"), ""), string(patches))
		in.Beside = chartConfigMap("beside", "  patched: never")
		var got strings.Builder
		for _, rendered := range mustRender(t, in).Objects {
			fmt.Fprintf(&got, "%s, from crds/: %t, hook: %+v\n%s\n", rendered.Ref, rendered.FromChartCRDs, rendered.Hook, rendered.JSON)
		}
		if diff := cmp.Diff(string(want), got.String()); diff != "" {
			t.Errorf("(-want +got):\n%s\nall of it:\n%s", diff, &got)
		}
	})
}

func TestAPatchOfWhatThisRenderLacks(t *testing.T) {
	const (
		found = `(lookup "v1" "Secret" "store" "db")`
		chart = `{{ if and .Release.IsUpgrade (not ` + found + `) }}{{ fail "give the password" }}{{ required "and the user" .Values.user }}{{ end }}` + "\n"
	)
	archive := chartWith(t, map[string]string{"templates/a.yaml": chart + hookJob("name: smoke", "test") + hookJob("name: always", "pre-delete") +
		"{{ if .Release.IsInstall }}\n" + hookJob("name: install", "pre-install") + "{{ else }}\n" + hookJob("name: upgrade", "pre-upgrade") + "{{ end }}\n" +
		"{{ if not " + found + " }}\n" + hookJob("name: seed", "post-install") + "{{ end }}"})
	helmVersions(t, func(t *testing.T, helm string) {
		for _, name := range []string{"smoke", "always", "install", "upgrade", "seed", "never"} {
			for _, c := range []struct{ upgrade, run bool }{{false, true}, {true, true}, {true, false}} {
				in := withPatches(t, chartInput(helm, archive, ""), labelling("name: "+name))
				if in.Chart.IsUpgrade, in.Chart.RunHooks = c.upgrade, c.run; c.upgrade {
					in.Answers.Lookups = map[external.Lookup][]byte{{APIVersion: "v1", Kind: "Secret", Namespace: "store", Name: "db"}: []byte(`{"data": {}}`)}
				}
				if _, failure := Run(in); (failure != nil) != (name == "never") {
					t.Errorf("a patch of %s, with %+v: %v", name, c, failure)
				}
			}
		}
	})
}

func TestAFailedPatchIsNamed(t *testing.T) {
	chart := chartConfigMap(`"{{ .Release.Name }}-app"`, "  word: {{ .Values.x }}\n") + "---\n" + chartConfigMap("fixed", "  word: a\n")
	operation := func(members string) string { return "[{patch: '[{" + members + "}]', target: {name: .*-app}}]" }
	const (
		misses = " matches no object of the chart"
		has    = misses + ", which has ConfigMap main-app, ConfigMap fixed"
		cannot = "helm.patches[0] (name .*-app) cannot be applied to ConfigMap main-app: "
	)
	for patches, want := range map[string]string{
		labelling("kind: Secret"):    "helm.patches[0] (kind Secret)" + misses,
		labelling("name: beside"):    "helm.patches[0] (name beside)" + has,
		labelling("name: other-app"): "helm.patches[0] (name other-app)" + has + FollowsInstance,
		labelling("name: app"):       "helm.patches[0] (name app)" + has + FollowsInstance,
		labelling("namespace: far"):  "helm.patches[0] (namespace far)" + has + FollowsInstance,
		"[&delete {patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}, $patch: delete}'}, *delete]": "helm.patches[1] (v1 ConfigMap fixed)" + misses + ", which has ConfigMap main-app",
		"[{patch: '[]', target: {}}]":                                                                        "helm.patches[0]: the patch is empty",
		operation("op: test, path: /data/word, value: guess"):                                                cannot + "operation 1 (test /data/word) finds another value",
		operation("op: remove, path: /metadata/name"):                                                        cannot + "metadata.name is missing",
		operation("op: add, path: /metadata/labels, value: {a: 1}"):                                          cannot + `metadata.labels["a"] must be a string; quote it`,
		operation("op: replace, path: /kind, value: List"):                                                   cannot + "it would become a List",
		operation("op: copy, from: /data/word, path: /metadata/annotations/templates.v2.stakater.com~1step"): cannot + api.AnnotationStep + ` must be an integer such as "1"`,
		operation("op: copy, from: /data/word, path: /metadata/annotations/helm.sh~1hook"):                   "helm.patches[0] (name .*-app) leaves ConfigMap main-app with a helm.sh/hook that Helm does not know",
	} {
		in := withPatches(t, bothHalves(t, chart, chartConfigMap("beside", ""), "hunter2"), patches)
		in.Chart.NamedByInstance = true
		if _, failure := Run(in); failure == nil || failure.Message != want || failure.BesideChart {
			t.Errorf("%s gave\n%v, want\n%s", patches, failure, want)
		}
	}
}

func TestAPatchLetsNoTenantChooseANamespace(t *testing.T) {
	for operations, want := range map[string]string{
		"{op: add, path: /metadata/namespace, value: monitoring}": byAuthor,
		"{op: copy, from: /data/x, path: /metadata/namespace}":    byX,
		// The decoy fails the test, which must not pass for the author's choice.
		"{op: test, path: /data/x, value: victim}, {op: copy, from: /data/x, path: /metadata/namespace}": byX,
	} {
		in := withPatches(t, bothHalves(t, chartConfigMap("a", "  x: {{ .Values.x }}"), "", "victim"), "[{patch: '["+operations+"]', target: {}}]")
		if got := mustRender(t, in).Objects[0]; !in.isOutside(got) || got.NamespaceChosenBy != want {
			t.Errorf("%s: namespace %q was chosen by %q, want %q", operations, got.Namespace, got.NamespaceChosenBy, want)
		}
	}
}
