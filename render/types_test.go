package render

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// withTyped is withValue for a parameter of a declared type.
func withTyped(source string, declared api.ParameterType, x any) Input {
	in := withValue(source, x)
	in.Parameters[0].Type = declared
	return in
}

// checkField expects the JSON of the field v, both from an override and from a default.
func checkField(t failer, in Input, want string) {
	t.Helper()
	for _, in.Parameters[0].Untrusted = range []bool{true, false} {
		got, _ := jsonvalue.Encode(bodyOf(t, mustRender(t, in))["v"])
		if string(got) != want {
			t.Fatalf("%s with %+v gave %s, want %s", strings.Replace(in.Source, header, "", 1), in.Parameters[0], got, want)
		}
	}
}

func TestABoolOrANumberIsTestedByItsValue(t *testing.T) {
	conditions := []string{
		"{{ if $x }}true{{ else }}false{{ end }}",
		"{{ if false }}{{ else if $x }}true{{ else }}false{{ end }}",
		"{{ with $x }}true{{ else }}false{{ end }}",
		"{{ with false }}{{ else with $y := $x }}true{{ else }}false{{ end }}",
		"{{ not (not $x) }}", "{{ $x | not | not }}", "{{ not (empty $x) }}", "{{ all $x }}", "{{ any $x }}",
		"{{ and $x true | not | not }}", "{{ true | and $x | not | not }}", "{{ if and true $x }}true{{ else }}false{{ end }}",
		"{{ or $x false | not | not }}", "{{ if or false $x }}true{{ else }}false{{ end }}",
		"{{ ternary true false $x }}", "{{ $x | ternary true false }}", "{{ $x | default false | ternary true false }}",
		`{{ define "t" }}{{ if .on }}true{{ else }}false{{ end }}{{ end }}{{ include "t" (dict "on" $x | deepCopy | merge dict) }}`,
		"{{ range list $x }}{{ if . }}true{{ else }}false{{ end }}{{ end }}",
		`{{ if index .parameters "x" }}true{{ else }}false{{ end }}`,
		`{{ if dig "x" true .parameters }}true{{ else }}false{{ end }}`,
	}
	for _, c := range []struct {
		declared api.ParameterType
		want     string
		values   []any
	}{
		{api.TypeBool, "true", []any{true, "true", "True", "1", "t"}},
		{api.TypeBool, "false", []any{false, "false", "FALSE", "0", "f", ""}},
		{api.TypeNumber, "true", []any{int64(2), "2", "0.5", "-1e3"}},
		{api.TypeNumber, "false", []any{int64(0), "0", "0.0", "-0", "0e3", ""}},
	} {
		for _, value := range c.values {
			for _, condition := range conditions {
				checkField(t, withTyped(header+"v: "+condition, c.declared, value), c.want)
			}
		}
	}
}

func TestAndAndOrStillStopEarly(t *testing.T) {
	checkField(t, withTyped(header+`v: {{ and $x (fail "and") }}`, api.TypeBool, "false"), "false")
	checkField(t, withTyped(header+`v: {{ or $x (fail "or") | quote }}`, api.TypeNumber, "1.50"), `"1.50"`)
}

func TestBoolsAndNumbersInExpressions(t *testing.T) {
	for _, c := range []struct {
		declared api.ParameterType
		x        any
		// want has the JSON that each expression gives.
		want map[string]string
	}{
		{api.TypeBool, "True", map[string]string{
			`eq $x "true"`: "true", `eq "true" $x`: "true", "eq $x true": "true", "eq true $x": "true", `eq $x "1"`: "true", `eq $x "True"`: "true",
			`eq $x "false"`: "false", `eq $x "yes" "true"`: "true", `ne $x "true"`: "false", `eq $x ""`: "false", "eq $x $x": "true",
			"$x": "true", "quote $x": `"True"`, "b64enc $x": `"VHJ1ZQ=="`, "lower $x | quote": `"true"`, "toJson $x": `"True"`,
			`printf "%s-%t-%v" $x $x $x`: `"True-true-True"`,
		}},
		{api.TypeBool, "f", map[string]string{"$x": "false", `eq $x "false"`: "true", "default true $x": "false", `required "set" $x`: "false"}},
		{api.TypeBool, true, map[string]string{`eq $x "true"`: "true", `eq "1" $x`: "true", "b64enc $x": `"dHJ1ZQ=="`, "toJson $x": "true"}},
		{api.TypeBool, "", map[string]string{"eq $x true": "false", `eq $x ""`: "true", "default true $x": "true"}},
		{api.TypeNumber, "1.50", map[string]string{
			"quote $x": `"1.50"`, "b64enc $x": `"MS41MA=="`, `print "v" $x`: `"v1.50"`, "$x": "1.5", "toJson $x": `"1.50"`,
			"mulf $x 2": "3", "int $x": "1", "ceil $x": "2", "eq $x 1.5": "true", `eq $x "1.50"`: "true", `eq "1.5" $x`: "true",
			"gt $x 1": "true", "lt 1 $x": "true", "le $x 1.5": "true", "ge $x 2": "false", `printf "%s/%.1f" $x $x`: `"1.50/1.5"`,
			`index (dict "1.50" "a") $x`: `"a"`, `has $x (list "1.50")`: "true", `hasKey (dict $x 1) "1.50"`: "true", "len $x": "4",
		}},
		{api.TypeNumber, "1e1", map[string]string{
			"mul $x 2": "20", "add1 $x": "11", "max $x 3": "10", "div 20 $x": "2", "until $x | len": "10", `lt $x "9"`: "false",
			`printf "%d" $x`: "10", "index (until 11) $x": "10", "slice (until 11) $x | toJson": "[10]", "randAlpha $x | len": "10",
		}},
		{api.TypeNumber, "0644", map[string]string{
			"$x": "420", "int $x": "420", "add $x 0": "420", "mulf $x 1": "420", `printf "%d" $x`: "420", "until $x | len": "420",
			"eq $x 420": "true", `eq $x "0644"`: "true", "lt $x 500": "true", "quote $x": `"0644"`,
		}},
		{api.TypeNumber, "-010", map[string]string{"$x": "-8", "int64 $x": "-8"}},
		{api.TypeNumber, "089", map[string]string{"$x": "89", "int $x": "89"}},
		{api.TypeNumber, "010.5", map[string]string{"$x": "10.5", "float64 $x": "10.5"}},
		{api.TypeNumber, "0", map[string]string{"default 3 $x": "0", "coalesce $x 3": "0", "or $x 3": "3"}},
		{api.TypeNumber, "9007199254740993", map[string]string{"add $x 2": "9007199254740995", "eq $x 9007199254740992": "false"}},
		{api.TypeNumber, int64(1), map[string]string{"gt $x 0.5": "true", `eq $x "1"`: "true", `printf "%s" $x | quote`: `"1"`}},
		{api.TypeString, "10", map[string]string{`lt $x "9"`: "true", `eq $x "10.0"`: "false"}},
		{api.TypeString, "false", map[string]string{"not $x": "false"}},
		{"", "0", map[string]string{"not $x": "false"}},
	} {
		for expression, want := range c.want {
			checkField(t, withTyped(header+"v: {{ "+expression+" }}", c.declared, c.x), want)
		}
	}
	checkField(t, withTyped(header+"v: a{{ range $x }}{{ . }}{{ end }}", api.TypeNumber, "3"), `"a012"`)
	checkField(t, withTyped(header+`v: [--on={{ $x }}, "{{ $x }}"]`, api.TypeBool, "1"), `["--on=1","1"]`)
}

func TestArithmeticUsesANumbersValue(t *testing.T) {
	for number, results := range map[string]map[string]string{
		"0.5": {
			"mul $x 1024": "512", "add $x 1 2": "3.5", "add1 $x": "1.5", "sub 2 $x": "1.5", "max $x 0": "0.5", "min $x 1": "0.5", "biggest 0 $x": "0.5",
			"div 3 $x": "6", "mul $x 3 | add 1": "2.5", "add $x 0.25": "0.75", `add $x "0.25" ""`: "0.75", "mul $x 4 | until | len": "2",
			"mul $x 3 | toJson": "1.5", "mul $x 3 | ceil": "2", "gt (mul $x 3) 1": "true", `printf "%.2f" (add1 $x)`: "1.50", "list $x | first | mul 4": "2",
		},
		"0.1":  {"mul $x 3": "0.3", "add $x 0.2": "0.3"},
		"-7.5": {"div $x 2": "-3", "mod $x 2": "-1.5"},
		"7":    {"div $x 2": "3", "mod $x 2": "1", "max 1 (mulf $x 0.5)": "3", "add 1.5 1": "2"},
		"12345678901234567890": {
			"add $x 1": "12345678901234567891", "mul $x 10 | add1": "123456789012345678901", "div $x 100": "123456789012345678", "mod $x 100": "90", "min $x 1": "1",
		},
	} {
		for expression, want := range results {
			for _, x := range []any{number, decoded(t, number)} {
				checkField(t, withTyped(header+`v: "{{ `+expression+` }}"`, api.TypeNumber, x), `"`+want+`"`)
			}
		}
	}
	mustFail(t, withTyped("{{ mod $x 0 }}", api.TypeNumber, "0.5"), "division by zero")
	in := withTyped(header+"v: [{{ mul $x.size 1024 }}, {{ toJson $x }}]", api.TypeObject, decoded(t, `{"size": 0.5}`))
	in.Parameters[0].Schema = []byte(`{"properties": {"size": {"type": "number"}}}`)
	checkField(t, in, `[512,{"size":0.5}]`)
}

func TestWhatCannotBeTestedOrComparedFails(t *testing.T) {
	for expression, want := range map[string]string{
		"ternary 1 2 $x":           "expected bool; got string",
		"lt $x 1":                  "incompatible types for comparison",
		"eq .parameters .instance": "incompatible types for comparison",
		"index (list) 0":           "index out of range: 0",
		"upper":                    "wrong number of args",
		"range $x }}{{ end":        "at <$x>: range can't iterate",
	} {
		mustFail(t, withValue("{{ "+expression+" }}", "false"), want)
	}
}

func TestASoleMatchIsAListAndItsScalar(t *testing.T) {
	for match, fields := range map[any]map[string]string{
		int64(80): {
			"{{ range $x }}turn{{ . }}{{ end }}": `"turn80"`, "{{ range $i, $port := $x }}{{ $i }}{{ end }}": "0", "{{ len $x }}": "1",
			"{{ toJson $x }}": "[80]", "{{ first $x }}": "80", "{{ index $x 0 }}": "80", `{{ join "," $x }}`: "80", "{{ slice $x 1 | toJson }}": "[]",
			"{{ append $x 1 | toJson }}": "[80,1]", `{{ dict "a" $x | toJson }}`: `{"a":[80]}`, `{{ kindIs "slice" $x }}`: "true",
			"{{ $x }}": "80", "{{ quote $x }}": `"80"`, "{{ eq $x 80 }}": "true", "{{ ne 80 $x }}": "false", "{{ lt $x 81 }}": "true",
			"{{ add $x 1 }}": "81", `{{ printf "%d" $x }}`: "80", "{{ with $x }}{{ . }}{{ end }}": "80", "{{ $x | default 1 }}": "80",
		},
		"db":  {"{{ upper $x }}": `"DB"`, `{{ eq $x "db" }}`: "true", `{{ has "db" $x }}`: "true", `{{ has $x (list "db") }}`: "true", "{{ b64enc $x }}": `"ZGI="`},
		false: {"{{ if $x }}1{{ else }}0{{ end }}": "0", "{{ eq $x false }}": "true"},
	} {
		for field, want := range fields {
			in := withValue(header+"v: "+field, []any{match})
			in.Parameters[0].SoleMatch = true
			checkField(t, in, want)
		}
	}
	checkField(t, withValue(header+"v: {{ $x }}", []any{"ReadWriteOnce"}), `["ReadWriteOnce"]`)
}

func TestASoleMatchIsGuarded(t *testing.T) {
	for _, action := range []string{"$x", "print $x", "first $x", "list $x", `dict $x 1 | keys | first`, `join "" $x`, `list $x | toString`} {
		in := withValue(header+"v: {{ "+action+" }}", []any{"a]\nevil: [1"})
		in.Parameters[0].SoleMatch = true
		mustFail(t, in, refusedX)
	}
}

func TestFromJSONKeepsEveryDigit(t *testing.T) {
	for _, number := range []string{"1000000", "9007199254740993", "123456789012345678901234567890", "0.1234567890123456789012", "0.5"} {
		for _, expression := range []string{"(fromJson $x).n", "(mustFromJson $x).n | toJson", "(fromJson $x).n | toYaml"} {
			checkField(t, withValue(header+`v: "{{ `+expression+` }}"`, `{"n": `+number+"}"), `"`+number+`"`)
		}
	}
	checkField(t, withValue(header+`v: [{{ eq (fromJson $x) 3.0 }}, {{ printf "%.0f" (fromJson $x) }}, {{ fromJson "{" | empty }}]`, "3"), "[true,3,true]")
	mustFail(t, withValue("{{ mustFromJson $x }}", "{"), "error calling mustFromJson")
}

func TestTypesReachAChart(t *testing.T) {
	archive := chartWith(t, map[string]string{"templates/a.yaml": chartConfigMap("a", `  values: {{ toJson .Values | quote }}
  image: postgres:{{ .Values.tag }}
  tls: {{ if .Values.on }}"on"{{ else }}"off"{{ end }}`)})
	helmVersions(t, func(t *testing.T, helm string) {
		for _, values := range []string{
			"on: {{ .parameters.on }}\nsize: {{ .parameters.size }}\ntag: {{ .parameters.tag }}",
			"{{ toYaml .parameters }}",
			"{{ toJson .parameters }}",
			"{{ range $name, $value := .parameters }}{{ $name }}: {{ toYaml $value }}\n{{ end }}",
		} {
			in := chartInput(helm, archive, values)
			in.Parameters = []Parameter{
				{Name: "on", Type: api.TypeBool, Data: "f", Untrusted: true},
				{Name: "size", Type: api.TypeNumber, Data: "1e1", Untrusted: true},
				{Name: "tag", Type: api.TypeString, Data: "16.10", Untrusted: true},
			}
			objects, _ := chartMustRender(t, in)
			chartMustHave(t, objects, map[string]string{
				"ConfigMap a:data.values": `{"on":false,"size":10,"tag":"16.10"}`, "ConfigMap a:data.image": "postgres:16.10", "ConfigMap a:data.tls": "off",
			})
		}
	})
}
