package madeup

import (
	"flag"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/testing/yamltest"
	"github.com/templet-io/templet/resolve"
)

func TestMain(m *testing.M) {
	// Pass -rapid.seed=0 to explore.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

func defined(t *testing.T, written string) api.ParameterDefinition {
	t.Helper()
	return yamltest.Parse[*api.Template](t, "spec: {parameters: [{name: p, "+written+"}]}").Spec.Parameters[0]
}

func TestTheFirstValue(t *testing.T) {
	for written, want := range map[string]string{
		"":                             "myp",
		"value: kept":                  "kept",
		"type: bool":                   "true",
		"type: integer":                "1",
		"type: integer, minimum: 1024": "1024",
		"type: number, maximum: -4":    "-4",
		"type: number, minimum: 0.25, maximum: 0.75": "0.5",
		`type: number, pattern: '\d\.0'`:             "1.0",
		"type: string, minimum: 5":                   "5",
		"enum: [small, large]":                       "small",
		"pattern: '[a-z]+'":                          "myp",
		"pattern: '[1-9][0-9]*(Mi|Gi)'":              "111Mi",
		"type: array, enum: [a, b]":                  `["a"]`,
		"type: object":                               `{"made-up":"myp","made-up-2":"myp"}`,
		"disableOverride: true, valueFrom: {configMapKeyRef: {name: a, key: b}}":                                      "myp",
		"type: array, schema: {minItems: 3, x-kubernetes-list-type: set, items: {type: string}}":                      `["myp","myp2","myp3"]`,
		"type: object, schema: {properties: {a: {type: string, minLength: 5}, b: {type: integer, default: 2}}}":       `{"a":"mypxx"}`,
		"type: object, schema: {properties: {a: {type: string, format: date-time}, b: {type: string, format: ipv6}}}": `{"a":"2030-01-02T03:04:05Z","b":"2001:db8::1"}`,
		"type: object, schema: {properties: {a: {type: string}}, anyOf: [{properties: {a: {pattern: '^Z$'}}}]}":       `{"a":"Z"}`,
	} {
		values := Values(defined(t, written), HintsIn("", "p"))
		if len(values) == 0 || jsonvalue.Text(values[0]) != want {
			t.Errorf("%s: got %v, want %s first", written, values, want)
		}
	}
}

func TestRulesAreMet(t *testing.T) {
	const properties = "{a: {type: string, maxLength: 99}, b: {type: string, maxLength: 99}, min: {type: integer}, max: {type: integer}, l: {type: array, maxItems: 9, items: {type: integer}}}"
	for _, rule := range []string{
		"self.min < self.max", "has(self.a) != has(self.b)", "self.a.endsWith('.corp')", "self.a.startsWith('s3://') && self.max > 100", "size(self.a) >= 20",
		"self.a.matches('^[A-Z]{3}$')", "size(self.l) == 3", "self.a != self.b", "isURL(self.a)", "self.a in ['x', 'y']",
	} {
		definition := defined(t, fmt.Sprintf("type: object, schema: {properties: %s, x-kubernetes-validations: [{rule: %q}]}", properties, rule))
		if len(Values(definition, HintsIn("", "p"))) == 0 {
			t.Errorf("%s: no value", rule)
		}
	}
}

func TestNoValueWhereNonePasses(t *testing.T) {
	for _, written := range []string{
		"type: integer, minimum: 1.2, maximum: 1.8", "enum: [a], pattern: b", "type: array, schema: {minItems: 1000000, items: {type: string}}",
		`type: object, schema: {x-kubernetes-validations: [{rule: "false"}]}`,
	} {
		if values := Values(defined(t, written), HintsIn("", "p")); len(values) > 0 {
			t.Errorf("%s: got %v", written, values)
		}
	}
}

func TestOnlyBlanksAreFilled(t *testing.T) {
	for written, want := range map[string]string{
		`value: ""`: "myp", "value: 0": "1", `value: {a: b, c: "", d: [], e: false}`: `{"a":"b","c":"myp","d":["myp"],"e":false}`, "value: a": "",
	} {
		got := ""
		if values := Filled(defined(t, written), HintsIn("", "p")); len(values) > 0 {
			got = jsonvalue.Text(values[0])
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func TestAValueHasWhatTheTemplateReads(t *testing.T) {
	for source, want := range map[string]string{
		"{{ .parameters.p.a.b }} {{ .parameters.q.c }}":                          `{"a":{"b":"myp"}}`,
		`{{ index .parameters.p "a-b" }}`:                                        `{"a-b":"myp"}`,
		"{{ range .parameters.p }}{{ if .a }}{{ end }}{{ .b }}{{ end }}{{ .c }}": `[{"a":"myp","b":"myp"}]`,
		"{{- range $i, $u := $.parameters.p -}}{{ quote $u.a }}{{ end }}":        `[{"a":"myp"}]`,
		"{{ $v := .parameters.p }}{{ with $v.a }}{{ .b }}{{ end }}":              `{"a":{"b":"myp"}}`,
	} {
		got := jsonvalue.Text(Values(defined(t, ""), HintsIn(source, "p"))[0])
		if got = regexp.MustCompile(`,"made-up(-2)?":"myp"`).ReplaceAllString(got, ""); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestTheWordSuitsAnyName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := HintsIn("", rapid.String().Draw(t, "name")).Word
		if faults := slices.Concat(validation.IsDNS1035Label(word), validation.IsValidPortName(word)); len(faults) > 0 {
			t.Fatalf("%q: %v", word, faults)
		}
	})
}

func drawPattern(t *rapid.T) (pattern string) {
	for range rapid.IntRange(1, 4).Draw(t, "parts") {
		pattern += rapid.SampledFrom([]string{"[a-z]", `\d`, "[A-F0-9]", "(ab|c-d|E)", `\.`, "[^a-z0-9]", "(?i:k)", ".", `\p{Greek}`}).Draw(t, "atom") +
			rapid.SampledFrom([]string{"", "+", "?", "{3}", "{2,5}"}).Draw(t, "repeat")
	}
	return pattern
}

// drawSchema gives one that some value passes.
func drawSchema(t *rapid.T, form, depth int) map[string]any {
	least := rapid.IntRange(-5, 40).Draw(t, "least")
	inner := func() map[string]any {
		return drawSchema(t, rapid.IntRange(2*min(depth, 1), 8).Draw(t, "form"), depth+1)
	}
	switch form {
	case 0:
		return map[string]any{"type": "array", "minItems": max(least%4, 0), "items": inner()}
	case 1:
		return map[string]any{"type": "object", "required": []string{"a"}, "properties": map[string]any{"a": inner(), "b": inner()}}
	case 2:
		return map[string]any{"type": "integer", "minimum": least, "maximum": least + 7, "exclusiveMinimum": true, "multipleOf": rapid.IntRange(1, 7).Draw(t, "step")}
	case 3:
		return map[string]any{"type": "string", "pattern": "^" + drawPattern(t) + "$"}
	case 4:
		return map[string]any{"type": "string", "minLength": max(least, 0), "maxLength": max(least, 1), "pattern": "^[A-Z]+$"}
	case 5:
		formats := strings.Fields("uri email hostname ipv4 ipv6 cidr mac uuid uuid3 uuid4 uuid5 byte date duration date-time isbn creditcard ssn hexcolor rgbcolor bsonobjectid")
		return map[string]any{"type": "string", "format": rapid.SampledFrom(formats).Draw(t, "format")}
	case 6:
		return map[string]any{"type": "string", "enum": []string{"on", "off"}}
	case 7:
		return map[string]any{"x-kubernetes-int-or-string": true}
	}
	return map[string]any{"type": "boolean"}
}

func TestRandomDefinitionsGetValuesThatPass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		definition := api.ParameterDefinition{Name: "p", Required: true}
		if form := rapid.IntRange(0, 2).Draw(t, "form"); form == 2 {
			definition.Pattern = drawPattern(t)
		} else {
			written := drawSchema(t, form, 0)
			definition.Type, definition.Schema = api.ParameterType(written["type"].(string)), Override("", written).Value
		}
		values := Values(definition, HintsIn("", "p"))
		if len(values) == 0 || !reflect.DeepEqual(values, Values(definition, HintsIn("", "p"))) {
			t.Fatalf("no value, or other ones each time: %v", values)
		}
		for _, value := range values {
			instance := &api.TemplateInstance{}
			instance.Spec.Parameters = []api.Parameter{Override("p", value)}
			if _, err := resolve.Parameters(resolve.Request{Template: &api.TemplateSpec{Parameters: []api.ParameterDefinition{definition}}, Instance: instance}); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func FuzzValues(f *testing.F) {
	f.Add(`(a*|[^\x00-z]{2})+\b`, `{{ range $a, $b := .parameters.p }}{{ if eq $b.c "d" }}{{ end }}`)
	f.Fuzz(func(t *testing.T, pattern, source string) {
		definition := api.ParameterDefinition{Name: "p", Type: api.TypeString, Pattern: pattern}
		for _, value := range Values(definition, HintsIn(source, "p")) {
			if whole, err := regexp.Compile(`\A(?:` + pattern + `)\z`); err == nil && pattern != "" && !whole.MatchString(value.(string)) {
				t.Errorf("%q does not match", value)
			}
		}
	})
}
