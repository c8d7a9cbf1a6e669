package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/internal/testing/charttest"
)

// familyWith packs a chart with a subchart under two names, a subchart of that, and a library. All but the library have the template.
func familyWith(t *testing.T, template string) []byte {
	return chartWith(t, map[string]string{
		"Chart.yaml": charttest.ChartYAML("small", "1.0.0") + "keywords: [a]\nmaintainers: [{name: kim}]\nannotations: {a: b}\n" +
			"dependencies: [{name: db, version: 1.0.0}, {name: db, version: 1.0.0, alias: spare}, {name: lib, version: 1.0.0}]\n",
		"values.yaml":                            "db: {port: 1}\nglobal: {zone: north}\n",
		"files/a.txt":                            "one\ntwo\n",
		"templates/a.yaml":                       template,
		"templates/_h.tpl":                       `{{ define "inner" }}{{ .Values.a.b }}{{ end }}{{ define "outer" }}{{ include "inner" . }}{{ end }}`,
		"charts/db/Chart.yaml":                   charttest.ChartYAML("db", "1.0.0"),
		"charts/db/files/a.txt":                  "three\n",
		"charts/db/templates/a.yaml":             template,
		"charts/db/charts/disk/Chart.yaml":       charttest.ChartYAML("disk", "1.0.0"),
		"charts/db/charts/disk/templates/a.yaml": template,
		"charts/lib/Chart.yaml":                  charttest.ChartYAML("lib", "1.0.0") + "type: library\n",
		"charts/lib/templates/_lib.tpl":          `{{ define "lib.name" }}{{ .Chart.Name }}{{ end }}`,
		"charts/lib/templates/never.yaml":        `{{ fail "a library renders nothing" }}`,
	})
}

func TestAHelm3ChartSeesWhatHelm3Shows(t *testing.T) {
	var data strings.Builder
	for i, expression := range []string{
		"keys . | sortAlpha",
		"toJson .Chart", "toYaml .Chart", "kindOf .Chart", "typeOf .Chart", ".Chart.IsRoot", ".Chart.Metadata.Name",
		"typeOf .Chart.Keywords", "typeOf .Chart.Maintainers", "empty .Chart.Dependencies", `include "lib.name" .`, `tpl "{{ kindOf .Chart }}" .`,
		"toJson .Values", "typeOf .Values", ".Values.YAML", ".Values.absent", `tpl "{{ .Values.absent }}" .`, ".absent",
		"toJson .Release", "toJson .Template",
		"typeOf .Capabilities", "toJson .Capabilities.KubeVersion", ".Capabilities.KubeVersion.GitVersion", `.Capabilities.APIVersions.Has "v1"`,
		"typeOf .Files", `.Files.Get "files/a.txt"`, `.Files.Lines "files/a.txt"`, `(.Files.Glob "**").AsConfig`,
		"keys .Subcharts | sortAlpha", `tpl "{{ range .Subcharts }}{{ toJson .Chart }}{{ typeOf .Values }}{{ .Values.port }}{{ end }}" .`,
		`mustToJson (dict "a" "<")`, "toYamlPretty .Values", "toToml .Values", `getHostByName "localhost"`, ".Values.durationSeconds",
	} {
		fmt.Fprintf(&data, "  k%d: {{ %s | quote }}\n", i, expression)
	}
	in := chartInput("v3", familyWith(t, chartConfigMap("a{{ sha1sum .Template.Name }}", data.String())), "")
	objects, _ := chartMustRender(t, in)
	// Helm 3 gives the disk of both aliases one path, and so renders it once.
	if len(objects) != 4 {
		t.Errorf("got %d objects, want 4", len(objects))
	}
	helmMustAgree(t, in, objects)
}

func TestAHelm3ChartFailsInHelm3sWords(t *testing.T) {
	templates := []string{
		"{{ .Chart.Absent }}", "{{ .Chart.name }}", "{{ .Chart.Validate }}", `{{ index .Chart "Name" }}`, `{{ set .Chart "Name" "x" }}`,
		"{{ .Values.a.b }}", `{{ include "outer" . }}`, `{{ template "outer" . }}`, `{{ include "absent" . }}`, `{{ template "absent" }}`,
		`{{ tpl "{{ .Values.a.b }}" . }}`, `{{ tpl "{{ if }}" . }}`, "{{ index .Values.a 1 }}", "{{ upper 1 }}", "{{ if }}",
		`{{ fail "two\nlines" }}`, `{{ required "give a" .Values.a }}`, `{{ float64 "NaN" | mustToJson }}`,
	}
	for _, name := range []string{
		"mustToYaml", "mustToToml", "mustToDuration", "durationRoundTo", "durationTruncateTo", "durationNanoseconds", "durationMicroseconds",
		"durationMilliseconds", "durationSeconds", "durationMinutes", "durationHours", "durationDays", "durationWeeks",
	} {
		templates = append(templates, "{{ if false }}{{ "+name+" 1 }}{{ end }}")
	}
	for _, template := range templates {
		t.Run(template, func(t *testing.T) {
			in := chartInput("v3", familyWith(t, template), "")
			ours := chartMustFail(t, in, "").Message
			if _, err := helmOracle(t, in); err == nil || !strings.Contains(err.Error(), "Error: "+ours+"\n") {
				t.Errorf("helm says %v\nand we say %s", err, ours)
			}
		})
	}
}

func TestTplInAHelm3ChartLacksHelm4sFunctions(t *testing.T) {
	const want = `function "mustToYaml" not defined`
	in := chartInput("v3", chartWith(t, map[string]string{"values.yaml": "text: '{{ mustToYaml 1 }}'", "templates/a.yaml": "{{ tpl .Values.text . }}"}), "")
	chartMustFail(t, in, want)
	if _, err := helmOracle(t, in); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("helm says %v", err)
	}
}
