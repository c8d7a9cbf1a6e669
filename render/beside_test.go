package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/render/guard"
)

// bothHalves is a tenant's render of a chart with one template, whose value x is the parameter, and of a gotemplate.
func bothHalves(t *testing.T, chart, beside string, x any) Input {
	in := chartInput("v3", chartWith(t, map[string]string{"templates/a.yaml": chart}), "x: {{ toJson .parameters.x }}")
	in.Beside, in.Tenant, in.Parameters = beside, true, []Parameter{{Name: "x", Data: x, Untrusted: true}}
	return in
}

func randomSecret(name string) string {
	return "---\n{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, stringData: {password: {{ randAlphaNum 20 | quote }} }}\n"
}

func TestAChartAndAGoTemplateGiveOneRender(t *testing.T) {
	in := bothHalves(t, chartConfigMap("chart", "  x: {{ quote .Values.x }}"), chartConfigMap("extra", "  x: {{ .parameters.x }}"), "16.10")
	in.Parameters[0].Type = api.TypeString
	objects, result := chartMustRender(t, in)
	chartMustHave(t, objects, map[string]string{"ConfigMap chart:data.x": "16.10", "ConfigMap extra:data.x": "16.10"})
	if chart, extra := result.Objects[0], result.Objects[1]; chart.BesideChart || !extra.BesideChart || !strings.HasPrefix(extra.Position, BesidePrefix) {
		t.Errorf("got %+v", result.Objects)
	}
}

func TestAFailureSaysWhichHalfItIsIn(t *testing.T) {
	fine := chartConfigMap("fine", "")
	for _, c := range []struct {
		chart, beside, x, want string
		inBeside               bool
	}{
		{chart: `{{ fail "no" }}`, beside: fine, want: "templates/a.yaml"},
		{chart: fine, beside: "\n{{ .nothing }}", want: "template: gotemplate:2", inBeside: true},
		{chart: fine, beside: "kind: A", want: "apiVersion is missing", inBeside: true},
		{chart: fine, beside: chartConfigMap("a", "  x: {{ .parameters.x }}"), x: "a\n  admin: b", want: guard.MustStayData, inBeside: true},
		{chart: `{{ range until 3000 }}{{ printf "---\n{apiVersion: v1, kind: A, metadata: {name: a}}\n" }}{{ end }}`,
			beside: "{{ range until 2001 }}---\n{apiVersion: v1, kind: A, metadata: {name: b}}\n{{ end }}", want: "more than 5000 objects"},
	} {
		if failure := chartMustFail(t, bothHalves(t, c.chart, c.beside, c.x), c.want); failure.BesideChart != c.inBeside {
			t.Errorf("%q gave %+v", c.beside, failure)
		}
	}
}

func TestAPauseKeepsTheChartsObjects(t *testing.T) {
	in := bothHalves(t, chartConfigMap("chart", ""), chartConfigMap("extra", `  ip: {{ output "ip" "db" }}`), "")
	in.Outputs = map[string]map[string]string{"ip": nil}
	if _, result := chartMustRender(t, in); len(result.Objects) != 1 || len(result.Read) != 1 || !result.Read[0].Missing {
		t.Errorf("got %+v", result)
	}
	in.Outputs["ip"] = map[string]string{"db": "there"}
	objects, _ := chartMustRender(t, in)
	chartMustHave(t, objects, map[string]string{"ConfigMap extra:data.ip": "there"})
}

func TestRandomValuesLastInBothHalves(t *testing.T) {
	before, first := chartMustRender(t, bothHalves(t, randomSecret("a")+randomSecret("b"), randomSecret("c"), ""))
	passwords := map[string]string{}
	for _, name := range []string{"a", "b", "c"} {
		path := "Secret " + name + ":stringData.password"
		passwords[path] = before.field(path)
	}
	// Two objects change halves, and a patch gives the chart's new one a name that has a value.
	in := bothHalves(t, randomSecret("new")+randomSecret("c")+randomSecret("renamed"), randomSecret("a"), "")
	in.Chart.Patches = []api.Patch{{Patch: "[{op: replace, path: /metadata/name, value: b}]", Target: &api.PatchTarget{Name: "renamed"}}}
	in.Random.Log = first.Random.Log
	after, _ := chartMustRender(t, in)
	chartMustHave(t, after, passwords)
	if drawn := after.field("Secret new:stringData.password"); strings.Contains(jsonvalue.Text(passwords), drawn) {
		t.Errorf("a new Secret has the old password %q", drawn)
	}
}

func TestATenantChoosesANamespaceInNeitherHalf(t *testing.T) {
	chart := inNamespace("fixed") + "---\n" + inNamespace("{{ .Values.x }}")
	beside := inNamespace("{{ .parameters.x }}-b") + "---\n" + inNamespace("fixed-b")
	var chosen []string
	for _, rendered := range mustRender(t, bothHalves(t, chart, beside, "victim")).Objects {
		chosen = append(chosen, rendered.NamespaceChosenBy)
	}
	if want := []string{byAuthor, byX, byX, byAuthor}; !slices.Equal(chosen, want) {
		t.Errorf("chosen by %q, want %q", chosen, want)
	}
}

func TestLookupsAreToldApartByTheirHalf(t *testing.T) {
	lookup := func(name string) string { return `{{ $_ := lookup "v1" "ConfigMap" "store" "` + name + `" }}` }
	query := func(name string) external.Lookup {
		return external.Lookup{APIVersion: "v1", Kind: "ConfigMap", Namespace: "store", Name: name}
	}
	const lines = `{{ range $i, $line := splitList "\n" (lookup "v1" "ConfigMap" "store" "lines").data.text }}  l{{ $i }}: {{ $line }}` + "\n{{ end }}"
	in := bothHalves(t, lookup("own")+lookup("shared"), lookup("shared")+chartConfigMap("extra", lines), "")
	in.Answers.Lookups = map[external.Lookup][]byte{query("lines"): []byte(`{"data": {"text": "a\nb"}}`)}
	objects, result := chartMustRender(t, in)
	chartMustHave(t, objects, map[string]string{"ConfigMap extra:data.l1": "b"})
	if got := result.Requests; len(got.Lookups) != 2 || !slices.Equal(got.OnlyByChart, []external.Lookup{query("own")}) {
		t.Errorf("got %+v", got)
	}
}
