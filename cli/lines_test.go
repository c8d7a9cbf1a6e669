package cli

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/templet-io/templet/internal/testing/charttest"
)

// inBlock gives a Template whose text starts on line 8, so that its nth line is line 7+n of the input.
func inBlock(parameters, text string) string {
	return "---\napiVersion: templates.v2.stakater.com/v2alpha1\nkind: Template\nmetadata: {name: t}\nspec:\n  parameters: [" + parameters + "]\n  gotemplate: |\n" +
		"    " + strings.ReplaceAll(text, "\n", "\n    ") + "\n"
}

// configMap has four lines, and the next is line 12 of the input.
const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\n"

func TestLinesAreThoseOfTheFileHoweverItIsSaved(t *testing.T) {
	clean := readFile(t, "testdata/lines.yaml")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	want := templet(clean, validate)
	for name, saved := range map[string]string{"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\uFEFF" + strings.TrimSpace(clean), "UTF-16": wide} {
		if got := templet(saved, validate); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestAFailurePointsToItsLine(t *testing.T) {
	one := instanceDoc("name: one", "t", "")
	fails := func(name, stdin string, holds ...string) scenario {
		return scenario{name: name, command: validate, stdin: stdin + one, code: 1, holds: holds}
	}
	crd := doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: pies.example.com", "spec: {group: example.com, scope: Cluster, "+
		"names: {kind: Pie, plural: pies}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: "+
		"{spec: {type: object, required: [size], properties: {size: {type: integer}, slices: {type: array, items: {type: integer} } } } } } } }]}")
	inJSON := "{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [{\n\"apiVersion\": \"templates.v2.stakater.com/v2alpha1\", \"kind\": \"Template\", \"metadata\": {\"name\": \"t\"},\n" +
		fmt.Sprintf("\"spec\": {\"gotemplate\": %q}}]}", configMap+"date: {}")
	runScenarios(t, []scenario{
		fails("a label", inBlock("", configMap+"  labels:\n    a: b\n    c: d e"), "<stdin>:14: TemplateInstance", "> 14 |     c: d e"),
		fails("a quantity", inBlock("", "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: q}\nspec:\n  hard:\n    cpu: 1\n    requests.memory: 1GB"), "<stdin>:14:", "quantities"),
		fails("a trimmed line break", inBlock("", configMap+"data:\n  {{- if true -}}\n  a: b\n  {{- end }}\n  c: d"), "<stdin>:13:", "> 13 | data:a: b"),
		fails("a kind", inBlock("", "# a\napiVersion: v1\nkind: Servce\nmetadata: {name: s}"), "<stdin>:10:"),
		fails("a group", inBlock("", "# a\napiVersion: v1\nkind: Deployment\nmetadata: {name: s}"), "<stdin>:9:"),
		fails("a custom resource", inBlock("", "apiVersion: example.com/v1\nkind: Pie\nmetadata: {name: p}\nspec:\n  slices:\n    - 1\n    - two")+crd,
			"<stdin>:11: TemplateInstance default/one: the server would refuse Pie p: spec.size: Required", "<stdin>:14: TemplateInstance"),
		fails("an item of a List", inBlock("", "kind: List\nitems:\n{{- range list 1 2 }}\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: c{{ . }} },\n  date: {} }\n{{- end }}"), "<stdin>:12:"),
		fails("an object twice", inBlock("", "{{ if false }}\n{{ end }}\n"+configMap+"---\n"+configMap), "<stdin>:15:", "gotemplate:8: duplicate object: ConfigMap default/c is already in gotemplate:3"),
		{name: "JSON", command: validate, stdin: inJSON, code: 1, holds: []string{"<stdin>:3:", "(line 5 of gotemplate)", "> 5 | date: {}"}},
		{
			name: "a field, in render", command: fromStdin, stdin: inBlock("", "apiVersion: v1\nkind: Service\nmetadata: {name: s}\nspec:\n  prots: []") + one,
			holds: []string{"<stdin>:12: warning:", `unknown field "spec.prots"`, "> 12 |   prots: []", "kind: Service"},
		},
		{name: "render", command: fromStdin, stdin: inBlock("", configMap+"\tlabels: {}") + one, code: 1, holds: []string{"<stdin>:12:", `> 12 | \tlabels: {}`}},
	})
}

func TestAFailureOfAChartPointsToItsLineOrFile(t *testing.T) {
	server := charttest.NewRepository(t, charttest.Auth{})
	server.Add(charttest.Pack(t, map[string]string{
		"Chart.yaml":          charttest.ChartYAML("app", "1.0.0"),
		"values.schema.json":  `{"properties": {"db": {"additionalProperties": false, "properties": {"port": {"type": "integer"}, "host": {"type": "string", "pattern": "^db[.]"}}}}}`,
		"templates/main.yaml": doc("v1", "ConfigMap", `name: {{ .Values.name | default "chart" }} `, ""),
	}))
	// The values start on line 9.
	offer := func(values, rest string) string {
		return "apiVersion: templates.v2.stakater.com/v2alpha1\nkind: Template\nmetadata: {name: t}\nspec:\n  parameters: [{name: p, type: string, required: true}]\n  helm:\n" +
			fmt.Sprintf("    chart: {repository: {url: %q, name: app, version: 1.0.0}}\n    valuesTemplate: |\n      %s\n%s", server.URL, strings.ReplaceAll(values, "\n", "\n      "), rest)
	}
	runScenarios(t, []scenario{
		{name: "YAML", command: validate, stdin: offer("{{- /* a */}}\na: {{ .parameters.p }}\n b: 1", ""), code: 1, holds: []string{"<stdin>:11:", "10 | a: myp"}},
		{name: "the chart's schema", command: validate, stdin: offer("db:\n  host: {{ .parameters.p }}\n  prot: 1", ""), code: 1, holds: []string{"<stdin>:11:", "'prot'"}},
		{name: "a made-up value", command: validate, stdin: offer("db:\n  host: {{ .parameters.p }}", ""), holds: []string{"not checked", "made-up values: p=myp"}},
		{name: "the chart's object", command: validate, stdin: offer("name: A_B", ""), code: 1, holds: []string{"(from app/templates/main.yaml)"}},
		{name: "beside the chart", command: validate, stdin: offer("a: 1", "  gotemplate: |\n    apiVersion: v1\n    kind: ConfigMap\n    metadata: {name: c}\n    date: {}\n"), code: 1, holds: []string{"<stdin>:14:"}},
	})
}

func TestRenderedLinesShowNoSecret(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
	rest := doc("v1", "Secret", "name: login", `stringData: {k: "hunter-two\nsecond-line"}`) +
		instanceDoc("name: one", "t", "{name: p, valueFrom: {secretKeyRef: {name: login, key: k}}}, {name: open, value: in-clear}")
	const parameters = "{name: p, type: string}, {name: open, type: string}"
	var scenarios []scenario
	for name, c := range map[string]struct{ text, shown, hidden string }{
		"a parameter":      {configMap + "data:\n  a: {{ .parameters.open }}/{{ .parameters.p }}", "a: in-clear/[redacted]", "second-line"},
		"a disguised one":  {configMap + "data:\n  a: {{ substr 1 4 .parameters.p | upper }}", "a: [redacted]", "UNT"},
		"in an include":    {"{{ define \"d\" }}a: {{ quote . }}{{ end }}" + configMap + "data:\n  {{ include \"d\" .parameters.p }}", "|   [redacted]", "second-line"},
		"a refused decoy":  {configMap + "data:\n  a: {{ index (splitList \"-\" .parameters.p) 2 }}", "a: [redacted]", "a: line"},
		"a lookup":         {configMap + "data:\n  a: {{ (lookup \"v1\" \"Secret\" \"default\" \"login\").data.k | trunc 6 }}", "a: [redacted]", "aHVudG"},
		"a random value":   {configMap + "data:\n  a: x{{ randAlpha 3 }}", "a: x[redacted]", ""},
		"a Secret's data":  {secret + "stringData:\n  a: {{ .parameters.open }}\n  b: written", "a: [redacted]", "written"},
		"a block in there": {secret + "stringData:\n  a: |\n    written: here\n  b: c", "a: |", "written"},
		"on one line":      {"{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: written} }", "data: [redacted]", "written"},
	} {
		scenarios = append(scenarios, scenario{
			name: name, command: fromStdin, code: 1, stdin: inBlock(parameters, c.text+"\n   broken: 1") + rest,
			holds: []string{c.shown}, lacks: []string{"hunter", cmp.Or(c.hidden, "hunter")},
		})
	}
	runScenarios(t, append(scenarios, scenario{
		name: "unless asked", command: fromStdin + " --show-secrets", code: 1, holds: []string{`a: hunter-two\nsecond-line`},
		stdin: inBlock(parameters, secret+"stringData:\n  a: {{ .parameters.p }}\n   broken: 1") + rest,
	}))
}
