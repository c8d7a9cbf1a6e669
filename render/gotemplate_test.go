package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/templet-io/templet/internal/jsonvalue"
)

func TestContext(t *testing.T) {
	in := withValue(header+"v: {{ toJson . }}", "{{ .instance.name }}")
	want := `{"instance":{"annotations":{},"labels":{},"name":"web","namespace":"shop"},"parameters":{"other":"a b","x":"{{ .instance.name }}"}}`
	if got := jsonvalue.Text(bodyOf(t, mustRender(t, in))["v"]); got != want || jsonvalue.Text(in.Context()) != want {
		t.Errorf("a template sees %s and Context gives %v, want %s", got, in.Context(), want)
	}
}

func TestAFunctionThatAsksForAnIntTakesAParametersInteger(t *testing.T) {
	for expression, want := range map[string]string{
		"until $x | toJson":          "[0,1,2]",
		"seq 2 $x":                   "2 3",
		"seq":                        "",
		`repeat $x "a"`:              "aaa",
		`substr 1 $x "abcd"`:         "bc",
		`trunc (add $x 1) "abcdef"`:  "abcd",
		"randAlphaNum $x | len":      "3",
		"until 1e1 | len":            "10",
		"trunc $x .parameters.other": "a b",
	} {
		in := withValue(header+"v: {{ "+expression+" | quote }}", int64(3))
		if got := bodyOf(t, mustRender(t, in))["v"]; got != want {
			t.Errorf("%s gave %q, want %q", expression, got, want)
		}
	}
}

func TestATemplateCannotChangeItsInput(t *testing.T) {
	for _, untrusted := range []bool{true, false} {
		inner := map[string]any{}
		in := withValue(`{{ $_ := set $x.inner "a" 1 }}`, map[string]any{"inner": inner})
		in.Parameters[0].Untrusted = untrusted
		if result := mustRender(t, in); len(inner) > 0 || len(result.Objects) > 0 {
			t.Errorf("the input is now %v, and the objects are %s", inner, result.Objects)
		}
	}
}

func TestStreamsGiveTheSameObjects(t *testing.T) {
	const (
		first  = header + "v: |\n  ---\n  b\n"
		second = "apiVersion: v1\nkind: Secret\nmetadata: {name: b, namespace: c}\n"
		clean  = first + "---\n" + second
	)
	item := func(text string) string {
		return "- " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
	}
	want := []string{
		`ConfigMap a {"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"v":"---\nb\n"}`,
		`Secret c/b {"apiVersion":"v1","kind":"Secret","metadata":{"name":"b","namespace":"c"}}`,
	}
	for name, source := range map[string]string{
		"clean":               clean,
		"a comment after ---": "--- # one\n" + first + "--- # two\n" + second,
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte order marks":    "\uFEFF" + first + "---\n\uFEFF" + second + "\uFEFF---\n",
		"empty documents":     "---\n---\n# nothing\n---\nnull\n---\n" + clean + "...\n---\n",
		"a List":              "apiVersion: v1\nkind: List\nitems:\n" + item(first) + item("kind: List\nitems:\n"+item(second)) + "---\nkind: List\n",
	} {
		var got []string
		for _, rendered := range mustRender(t, Input{Source: source}).Objects {
			got = append(got, fmt.Sprintf("%s %s", rendered.Ref, rendered.JSON))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestFaultsSayWhere(t *testing.T) {
	const second = header + "---\napiVersion: v1\nkind: Pod\n"
	for source, want := range map[string]string{
		"{{ .parameters.absent }}":                          `gotemplate:1:14: executing "gotemplate" at <.parameters.absent>: map has no entry for key "absent"`,
		`{{ env "HOME" }}`:                                  `function "env" not defined`,
		`{{ expandenv "" }}`:                                `function "expandenv" not defined`,
		`{{ if 0 }}{{ getHostByName }}{{ end }}`:            `function "getHostByName" not defined`,
		`{{ required "set the host" "" }}`:                  "set the host",
		`{{ fail "no" }}`:                                   "error calling fail: no",
		`{{ include "absent" . }}`:                          `no template "absent"`,
		`{{ fromYaml "a: 1\n---\nb: 2" }}`:                  "more than one YAML document",
		`{{ until "3" }}`:                                   "expected int; got string",
		`{{ seq 1.5 }}`:                                     "expected int; got float64",
		`{{ dict (list 1) 1 }}`:                             "a key must be a scalar",
		`{{ div 1 0 }}`:                                     "divide by zero",
		"text":                                              "gotemplate:1: document 1: an object must be a mapping",
		"kind: List\nitems: a":                              "gotemplate:2: document 1: the items of a List must be a list",
		"kind: List\nitems:\n- kind: Pod":                   "gotemplate:3: document 1: apiVersion is missing",
		header + "a: 1\na: 2":                               `gotemplate:5: document 1: key "a" is repeated`,
		header + "a: .nan":                                  "gotemplate:4: document 1: JSON has no NaN",
		second + "a: b: c":                                  "gotemplate:7: document 2: invalid YAML: mapping values are not allowed",
		second + "a: 1\nb: 2\n- c":                          "gotemplate:9: document 2: invalid YAML: did not find expected key",
		second:                                              "gotemplate:5: document 2: metadata.name is missing",
		second + "metadata: {name: 12}":                     "gotemplate:7: document 2: metadata.name must be a string",
		second + "metadata: {name: a/b}":                    "metadata.name may not be",
		second + "metadata: {name: a, labels: []}":          "metadata.labels must be a mapping",
		second + "metadata: {name: a, annotations: {b: 1}}": `metadata.annotations["b"] must be a string`,
		"{apiVersion: a/b/c, kind: A, metadata: {name: a}}": "apiVersion must be VERSION or GROUP/VERSION",
	} {
		t.Run(want, func(t *testing.T) {
			if failure := mustFail(t, Input{Source: source}, want); failure.Limit {
				t.Errorf("%v is not a limit", failure)
			}
		})
	}
}

func TestLabelsAreExactOrRefused(t *testing.T) {
	const source = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  labels:\n    zone: "
	for _, value := range []string{"NO", "on", "004", "1e3", "null", "1.10"} {
		mustFail(t, withValue(source+"{{ $x }}", value), `gotemplate:6: document 1: metadata.labels["zone"] must be a string; quote it`)
		if got := mustRender(t, withValue(source+"{{ quote $x }}", value)).Objects[0].JSON; !strings.Contains(string(got), `"zone":"`+value+`"`) {
			t.Errorf("%s became %s", value, got)
		}
	}
}

func TestAHugeFailureIsCut(t *testing.T) {
	if failure := mustFail(t, Input{Source: `{{ repeat 1000000 "a" | fail }}`}, "error calling fail"); len(failure.Message) > maxErrorBytes {
		t.Errorf("the message has %d bytes", len(failure.Message))
	}
}
