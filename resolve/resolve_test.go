package resolve

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

const appParameters = `
- {name: name, type: string, required: true, exposeInStatus: true}
- {name: replicas, type: number, value: "2"}
- {name: tlsEnabled, type: bool, value: "true"}
- {name: dbPassword, type: string, required: true, disableOverride: false}
- {name: imageRegistry, type: string, value: ghcr.io/stakater, disableOverride: true}`

func TestAFullParameterSet(t *testing.T) {
	const source = "valueFrom: {secretKeyRef: {name: db, key: password}}"
	got, err := Parameters(newRequest(t, appParameters, "[{name: dbPassword, "+source+"}, {name: name, value: my-app}]"))
	want := Result{
		Values: []Value{
			{Name: "name", Data: "my-app", Overridden: true}, {Name: "replicas", Data: "2"}, {Name: "tlsEnabled", Data: "true"},
			{Name: "dbPassword", Data: "canary", Overridden: true, Secrets: []string{"db-uid"}}, {Name: "imageRegistry", Data: "ghcr.io/stakater"},
		},
		Status: yamltest.Parse[[]api.ResolvedParameter](t,
			"[{name: name, value: my-app}, {name: replicas}, {name: tlsEnabled}, {name: dbPassword, "+source+"}, {name: imageRegistry}]"),
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestEveryFailingParameterIsNamed(t *testing.T) {
	_, err := Parameters(newRequest(t, appParameters, "[{name: typo, value: a}, {name: imageRegistry, value: a}, {name: replicas, value: two}, {name: name, value: a}]"))
	got, _ := errors.AsType[Problems](err)
	want := Problems{
		{Parameter: "replicas", Reason: "InvalidParameter", Message: `parameter "replicas" type mismatch: expected number, got "two"`},
		{Parameter: "dbPassword", Reason: "InvalidParameter", Message: `parameter "dbPassword" is required, and the instance does not set it`},
		{Parameter: "imageRegistry", Reason: "OverrideNotAllowed", Message: `parameter "imageRegistry" cannot be overridden by this instance`},
		{Parameter: "typo", Reason: "InvalidParameter", Message: `parameter "typo" is unknown: the Template does not declare it (it has name, replicas, tlsEnabled, dbPassword, imageRegistry)`},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestScalarTypesValidateAndDoNotConvert(t *testing.T) {
	for declared, c := range map[string]struct{ good, bad string }{
		"string": {"a 1 true [", ""},
		"number": {"3 3.14 -2.5e10 004", "three NaN Inf -Infinity 1e999"},
		"bool":   {"true false 1 0 True", "yes 2"},
	} {
		for _, text := range strings.Fields(c.good) {
			expect(t, oneParameter(t, "type: "+declared, fmt.Sprintf("value: %q", text)), fmt.Sprintf("%q", text))
		}
		for _, text := range strings.Fields(c.bad) {
			want := fmt.Sprintf("InvalidParameter: type mismatch: expected %s, got %q", declared, text)
			expect(t, oneParameter(t, "type: "+declared, fmt.Sprintf("value: %q", text)), want)
			expect(t, oneParameter(t, fmt.Sprintf("type: %s, value: %q", declared, text), ""), want)
		}
	}
}

func TestLiterals(t *testing.T) {
	const invalid = "InvalidParameter: "
	for _, c := range []struct{ definition, override, want string }{
		{"", "", `""`},
		{"type: number", "", `""`},
		{"type: array", "", "[]"},
		{"type: object", "", "{}"},
		{"value: a", `value: ""`, `""`},
		{"required: true, value: a", "", invalid + "is required"},
		{"required: true", `value: ""`, `""`},
		{"disableOverride: true, value: a", "value: a", "OverrideNotAllowed"},
		{"value: {a: 9007199254740993}", "", `{"a":9007199254740993}`},
		{"", "value: [1000000, a]", `[1000000,"a"]`},
		{"type: array", `value: "[123456789012345678901234567890]"`, "[123456789012345678901234567890]"},
		{`type: object, value: '{"a": 1}'`, "", `{"a":1}`},
		{"type: array", `value: "{}"`, invalid + `type mismatch: expected array, got "{}"`},
		{"type: object", "value: []", invalid + "type mismatch: expected object, got a list"},
		{"type: string", "value: {}", invalid + "type mismatch: expected string, got a map"},
		{"type: bool, value: true", `value: "0"`, "false"},
		{"type: number, value: 1", `value: "9007199254740993"`, "9007199254740993"},
		{"type: number, value: 1", `value: "+099999999999999999999"`, "99999999999999999999"},
		{`type: number, value: "1"`, "value: 1000000", `"1000000"`},
		{"type: bool", "value: true", `"true"`},
		{"type: string", "value: 1.10", invalid + "has the unquoted value 1.1, which YAML may have altered: quote it"},
		{"type: string, value: 16.10", "", invalid + "is a string with the unquoted default 16.1, which may have lost digits: quote it"},
		{"type: string, value: 16.10", `value: "17.0"`, `"17.0"`},
		{`type: string, value: "16.10"`, "", `"16.10"`},
		{"type: string, value: 16", "", "16"},
		{"value: 0.5", "", "0.5"},
		{"", "value: no", invalid + "has the unquoted value false"},
		{"enum: [a, b]", "value: b", `"b"`},
		{"enum: [a, b]", "value: {x: d, z: c}", invalid + `must be one of ["a","b"], got "c"`},
		{`pattern: "a|ab"`, "value: ab", `"ab"`},
		{`pattern: "a$"`, `value: "a\n"`, invalid + "must match the pattern a$"},
		{`pattern: "b"`, "value: ab", invalid + "must match"},
		{`pattern: "("`, "value: a", invalid + "has an invalid pattern"},
		{"minimum: 1, maximum: 1", `value: "1"`, `"1"`},
		{"minimum: 1", `value: "0.5"`, invalid + `must be a number of at least the minimum 1, got "0.5"`},
		{"maximum: 1", "value: a", invalid + "must be a number of at most the maximum 1"},
		{"minimum: 2, maximum: 1", "", invalid + "has a minimum above its maximum"},
		{"type: bool", "value: " + strings.Repeat("é", 200), invalid + `type mismatch: expected bool, got "` + strings.Repeat("é", 120) + `..."`},
	} {
		t.Run(c.definition+" "+c.override, func(t *testing.T) { expect(t, oneParameter(t, c.definition, c.override), c.want) })
	}
}

func TestATenantsStringsInAChart(t *testing.T) {
	const refused = `InvalidParameter: holds a line break or "{{"`
	for _, c := range []struct {
		tenant                     bool
		definition, override, want string
	}{
		{true, "", `value: "a\u2028b"`, refused},
		{true, "type: array", `value: '["\u007b{"]'`, refused},
		{true, `pattern: ".*"`, `value: {"{{": a}`, refused},
		{true, `pattern: "(?s).*"`, `value: "a\n"`, `"a\n"`},
		{true, `enum: ["{{"]`, `value: "{{"`, `"{{"`},
		{true, `value: "{{"`, "", `"{{"`},
		{false, "", `value: "{{"`, `"{{"`},
	} {
		request := oneParameter(t, c.definition, c.override)
		request.Template.Helm, request.Tenant = &api.Helm{}, c.tenant
		expect(t, request, c.want)
	}
}

func TestAHugeValueIsNotExposed(t *testing.T) {
	result, err := Parameters(oneParameter(t, "exposeInStatus: true", "value: "+strings.Repeat("a", maxExposedBytes)))
	if err != nil || result.Status[0].Value != nil {
		t.Errorf("got %.80v, %v", result.Status, err)
	}
}

func TestDefaults(t *testing.T) {
	for definitions, want := range map[string]string{
		"[]":                                    "0 true ",
		`[{name: a, value: ""}]`:                "1 true ",
		"[{name: a, value: b}, {name: c}]":      "2 false ",
		"[{name: a, value: b, required: true}]": "1 false ",
		"[{name: a, type: string, value: 1.5}]": `1 true parameter "a" is a string with the unquoted default 1.5, which may have lost digits: quote it`,
		"[{name: a, value: b, enum: [c]}]":      `1 true parameter "a" must be one of ["c"], got "b"`,
	} {
		values, complete, problems := Defaults(yamltest.Parse[[]api.ParameterDefinition](t, definitions))
		if got := fmt.Sprint(len(values), complete, " "+problems.Error()); got != want {
			t.Errorf("%s: got %q, want %q", definitions, got, want)
		}
	}
}
