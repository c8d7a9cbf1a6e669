package kinds

import (
	"fmt"
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/resolve/randomparams"
)

// values are given as the items of a flow sequence.
func values(t *testing.T, items string) []any {
	t.Helper()
	return mapping(t, "items: ["+items+"]")["items"].([]any)
}

const (
	pair     = "properties: {min: {type: integer}, max: {type: integer, default: 5}}"
	twoAndC  = "properties: {a: {type: string}, b: {type: string}, c: {type: string, default: c}}"
	eitherAB = "oneOf: [{required: [a]}, {required: [b]}]"
)

// literals has values that a parameter and its field must both take, and both refuse.
var literals = []struct{ parameter, taken, refused string }{
	{"", `a, ""`, "16.10, true"},
	{"value: [a], required: true", "[1, {a: null}]", ""},
	{"type: string, enum: [a, ab, c], pattern: a.*", "a, ab", `c, ""`},
	{`type: string, pattern: "a|ab"`, "a, ab", `abc, cab, "a\n"`},
	{`type: string, pattern: "(?i)a|(?m)^b$"`, "A, b", `"b\nb", "a\nb"`},
	{`type: string, pattern: '\Qa)'`, `"a)"`, `"a))"`},
	{"type: string, minimum: 0.5, maximum: 100", `"0.5", "1e2"`, `"0", "101", a, "NaN", ""`},
	{"type: string, minimum: 1", `"1"`, `"Inf"`},
	{"type: integer", "0, 9223372036854775807", "1.5, 1e21, true"},
	{`type: integer, enum: ["1", "02", a]`, "1", "2"},
	{"type: integer, enum: [a]", "", "0"},
	{`type: integer, pattern: "[0-9]{2}"`, "10", ""},
	{`type: integer, pattern: "[0-9]{2}", enum: ["1", "10"]`, "10", "1"},
	{"type: integer, minimum: -0.5, maximum: 1.5", "0, 1", "-1, 2"},
	{"type: integer, minimum: -1e30, maximum: 1e30", "-5, 5", ""},
	{"type: number", "1, 1.5, 1e21", "true"},
	{`type: number, enum: ["1", "2.5", "3.50"]`, "1, 2.5", "1.5, 2, 3.5"},
	{`type: number, pattern: '[0-9]+(\.5)?'`, "1, 1.5, 1234567, 1234567.5, 1e21", ""},
	{"type: number, minimum: 0.5", "0.5, 1", "0, 0.25"},
	{"type: number, maximum: -0.5", "-0.5, -1", "0"},
	{"type: number, minimum: 1, maximum: 1e30", "1, 1e21", "0, 0.5, 1e31"},
	{"type: bool", "true, false", "2, maybe"},
	{`type: bool, enum: ["true"]`, "true", "false"},
	{"type: bool, pattern: f.*", "false", "true"},
	{"type: bool, minimum: 0", "", "true, false"},
	{"type: array", "[], [a, 1, null, {a: {b: c}}]", "{}"},
	{"type: object", "{}, {a: null, b: {c: [1]}}", "[]"},
	{"type: array, enum: [a]", "[a]", "[b], [1], [null]"},
	{"type: object, pattern: a+", "{b: aa}", "{a: b}"},
	{"type: array, minimum: 0.5, maximum: 1e30", "[0.5, 1]", "[0], [0.25], [a]"},
	{"type: array, minimum: 1e30", "[1e31]", "[1], [1.5]"},
	{`type: array, value: [1], enum: ["1", "2.5"]`, "[1, 2.5]", "[1.5], [2]"},
	{`type: array, value: [true], enum: ["true"]`, "[true]", "[false]"},
	{`type: array, value: [a, 1], enum: [a, a.c, "1"]`, "[a, 1, [a]]", "[b], [abc]"},
	{"type: object, value: {a: {b: 1}}, maximum: 2", "{a: {b: 2}, c: 2}", "{c: 3}"},
	{"type: object, schema: {properties: {a: {type: string}}, additionalProperties: false}", "{a: a}", "{b: a}, {a: 1}"},
	{"type: object, schema: {properties: {a: {type: string, title: Source}}, x-kubernetes-preserve-unknown-fields: true}", "{a: a, b: 1}", "{a: 1}"},
	{"type: object, schema: {x-kubernetes-embedded-resource: true, properties: {a: {type: string}}}", "{kind: A, metadata: {a: b}}", "{b: a}"},
	{"type: object, pattern: a.*, schema: {properties: {a: {type: string, pattern: z$}}}", "{a: az}", "{a: a}, {a: z}"},
	{`type: object, pattern: "1.*", minimum: 10, schema: {properties: {a: {type: integer}, b: {type: string}}}`, `{a: 10, b: "11"}`, `{a: 1}, {b: "1"}, {b: "20"}`},
	{"type: array, minimum: 2, schema: {maxItems: 10, items: {type: string}}", `["2"]`, `["1"]`},
	{"type: array, maximum: 1e12, schema: {items: {type: integer, format: int32}}", "[1]", "[3000000000]"},
	{`type: array, enum: [a, "null"], schema: {items: {type: string, nullable: true}}`, "[a, null]", "[b]"},
	{"type: array, enum: [a], schema: {items: {type: string, nullable: true}}", "[a]", "[null]"},
	{`type: array, enum: [http, "80"], schema: {items: {x-kubernetes-int-or-string: true}}`, `[http, 80, "80"]`, "[ftp], [81]"},
	{"type: object, minimum: 1, schema: {properties: {a: {x-kubernetes-int-or-string: true}}}", `{a: 1}, {a: "1"}`, "{a: 0}, {a: a}"},
	{"type: object, schema: {required: [min, max], " + pair + "}", "{min: 1}", "{max: 1}"},
	{`type: object, schema: {required: [min], x-kubernetes-validations: [{rule: "self.min <= self.max // in order"}], ` + pair + "}", "{min: 1}, {min: 6, max: 6}", "{min: 2, max: 1}"},
	{`type: object, schema: {x-kubernetes-validations: [{rule: "!has(self.max)"}], properties: {max: {type: integer}, b: {type: object, ` + pair + "}}}", "{b: {}}", "{max: 1}"},
	{"type: object, schema: {" + eitherAB + ", " + twoAndC + "}", "{a: a}", "{}, {a: a, b: b}"},
	{"type: object, schema: {anyOf: [{required: [a]}, {required: [c]}], minProperties: 1, " + twoAndC + "}", "{}", ""},
	{`type: array, schema: {x-kubernetes-validations: [{rule: "self.all(a, a.max > 0)"}], items: {type: object, ` + pair + "}}", "[{}]", ""},
	{"type: array, schema: {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [max], items: {type: object, " + pair + "}}", "[{}, {max: 1}]", ""},
}

func TestAFieldTakesWhatItsParameterDoes(t *testing.T) {
	for _, c := range literals {
		template := templateOf(t, "parameters: [{name: p, "+c.parameter+"}]")
		server := serve(t, mustDefine(t, template).CRD())
		for want, items := range map[bool]string{true: c.taken, false: c.refused} {
			for _, value := range values(t, items) {
				err := server.create(map[string]any{"p": value})
				if resolved := randomparams.Takes(template.Spec.Parameters[0], value); (err == nil) != want || resolved != want {
					t.Errorf("%s, with %#v: the CRD gives %v and the parameter %t, want %t", c.parameter, value, err, resolved, want)
				}
			}
		}
	}
}

const source = "{configMapKeyRef: {name: a, key: a}}"

func TestWhichFieldsMayBeSet(t *testing.T) {
	const withFallback = "aFrom: {configMapKeyRef: {name: a, key: a}, defaultValue: "
	for _, c := range []struct{ parameter, spec, refusal string }{
		{"disableOverride: true", "a: a", "unknown field"},
		{"", "aFrom: " + source, "unknown field"},
		{"", "templet: {suspend: true, deletionPolicy: Orphan, serviceAccountRef: {name: a}}", ""},
		{"", "templet: {templateRef: {name: other}}", "unknown field"},
		{"reference: Optional", withFallback + "a}", ""},
		{"reference: Optional, enum: [a]", withFallback + "b}", "spec.aFrom.defaultValue: Unsupported value"},
		{"reference: Optional", "aFrom: {}", "exactly one"},
		{"reference: Optional", "a: a, aFrom: " + source, "set only one of a, aFrom"},
		{"reference: Required", "a: a", "unknown field"},
		{"reference: Required", withFallback + "a}", "unknown field"},
		{"reference: Required, required: true", "", "spec.aFrom: Required value"},
		{"formerNames: [b], enum: [a]", "b: b", "spec.b: Unsupported value"},
		{"formerNames: [b]", "a: a, b: a", "set only one of a, b"},
		{"formerNames: [b], reference: Required", "bFrom: " + source, ""},
		{"formerNames: [b], required: true", "b: a", ""},
		{"formerNames: [b], required: true", "", "spec.a: Required value: set one of a, b"},
		{"required: true, value: a", "", "spec.a: Required value"},
		{"type: object, schema: {required: [b], properties: {b: {type: string}}}", "", "spec.a: Required value"},
		{"type: object, schema: {required: [b], properties: {b: {type: string, default: b}}}", "", ""},
		{"type: object, schema: {x-kubernetes-validations: [{rule: has(self.b)}], properties: {b: {type: string}}}", "", "spec.a: Required value"},
	} {
		server := serve(t, defineRevisions(t, "{name: a, "+c.parameter+"}").CRD())
		expectVerdict(t, c.parameter+", with "+c.spec, server.create(mapping(t, c.spec)), c.refusal)
	}
}

func TestAnObjectNeedsASpecOnlyForARequiredParameter(t *testing.T) {
	for parameter, want := range map[string]bool{"immutable: true, formerNames: [b]": false, "required: true": true, "required: true, formerNames: [b]": true} {
		content, schema := map[string]any{}, serve(t, defineRevisions(t, "{name: a, "+parameter+"}").CRD()).schema
		schema.Coerce(content)
		if faults := schema.CheckValues(content); len(faults) > 0 != want || !want && content["spec"] == nil {
			t.Errorf("%s: got %v and %v", parameter, content, faults)
		}
	}
}

func TestImmutable(t *testing.T) {
	const (
		refused = "spec.a: Forbidden: is immutable"
		nested  = "type: object, schema: {properties: {b-c: {type: array, items: {type: integer}}}}"
	)
	for _, c := range []struct{ parameter, before, after, refusal string }{
		{"", "a: one", "a: one, other: b", ""},
		{"", "a: one", "a: two", refused},
		{"", "", "a: one", refused},
		{"", "a: one", "", refused},
		{"required: true", "", "a: one", ""},
		{"value: one", "", "a: one", ""},
		{"value: one", "a: one", "", ""},
		{"value: one", "", "a: two", refused},
		{"value: one", "a: two", "", refused},
		{"value: one", "a: two", "a: one", refused},
		{`value: "a\"'\\\n é"`, "", `a: "a\"'\\\n é"`, ""},
		{"value: 3", "", `a: "3"`, ""},
		{"type: integer, value: -3", "", "a: -3", ""},
		{"type: number, value: 2", "", "a: 2", ""},
		{"type: number, value: 0.5", "", "a: 0.25", refused},
		{`type: bool, value: "true"`, "", "a: true", ""},
		{"value: " + strings.Repeat("a", 200<<10), "", "a: one", refused},
		{"formerNames: [b]", "b: one", "a: one", ""},
		{"formerNames: [b]", "b: one", "a: two", refused},
		{"formerNames: [b]", "b: one", "b: two", refused},
		{"reference: Optional", "a: one", "aFrom: " + source, ""},
		{"reference: Optional", "aFrom: " + source, "a: one", ""},
		{"reference: Optional", "a: one", "a: two", refused},
		{"type: array", "a: [1, {b: null}, null]", "a: [1, {b: null}, null]", ""},
		{"type: array", "a: [{b: 1}]", "a: [{b: 2}]", refused},
		{"value: [a, 1]", "", "a: [a, 1]", ""},
		{"value: [a, 1]", "", "a: [a, 2]", refused},
		{"type: object", "a: {b: {c: 1}, d: null}", "a: {b: {c: 1}, d: null}", ""},
		{"type: object", "a: {b: {c: 1}}", "a: {b: {c: 2}}", refused},
		{"type: object", "a: {b: 1}", "a: {c: 1}", refused},
		{"value: {b: 1}", "", "a: {b: 1}", ""},
		{"value: {b: 1}", "", "a: {c: 2}", refused},
		{nested, "a: {b-c: [1]}", "a: {b-c: [1]}", ""},
		{nested, "a: {b-c: [1]}", "a: {b-c: [2]}", refused},
		{nested + ", value: {b-c: [1]}", "", "a: {b-c: [1]}", ""},
		{nested + ", value: {b-c: [1]}", "", "a: {b-c: [2]}", refused},
		{"type: array, schema: {items: {type: string}, default: [a]}", "", "a: [a]", ""},
	} {
		server := serve(t, defineRevisions(t, "{name: other}, {name: a, immutable: true, "+c.parameter+"}").CRD())
		expectVerdict(t, fmt.Sprintf("%.100s, from {%s} to {%s}", c.parameter, c.before, c.after), server.update(mapping(t, c.before), mapping(t, c.after)), c.refusal)
	}
}

func TestAFailedObjectCanPutAnImmutableValueRight(t *testing.T) {
	schema := serve(t, defineRevisions(t, "{name: a, immutable: true}").CRD()).schema
	for phase, refusal := range map[string]string{api.PhaseFailed: "", api.PhaseReady: "is immutable", api.PhaseProgressing: "is immutable"} {
		with := func(value string) map[string]any {
			return mapping(t, "spec: {a: "+value+"}, status: {phase: "+phase+"}")
		}
		expectVerdict(t, phase, schema.CheckRatcheted(t.Context(), with("right"), with("wrong")).ToAggregate(), refusal)
	}
}

func TestRulesWorkForOddNames(t *testing.T) {
	for _, name := range []string{"namespace", "in", "self", "metadata", "a.b", "a-b", "a/b", "a__b", "__dot__", "a_-_b", "_", "-"} {
		server := serve(t, defineRevisions(t, fmt.Sprintf("{name: %q, immutable: true, formerNames: [old]}", name)).CRD())
		expectVerdict(t, name, server.update(map[string]any{"old": "one"}, map[string]any{name: "one"}), "")
		expectVerdict(t, name, server.update(map[string]any{name: "one"}, map[string]any{name: "two"}), "is immutable")
		expectVerdict(t, name, server.create(map[string]any{name: "one", "old": "one"}), "set only one")
	}
}

func TestTheRulesForOneParameterCostLittle(t *testing.T) {
	var parameters []string
	for i := range 40 {
		parameters = append(parameters, fmt.Sprintf("{name: p%d, immutable: true, value: a, formerNames: [old%[1]d]}", i))
	}
	crd := defineRevisions(t, strings.Join(parameters, ", ")).CRD()
	expectVerdict(t, "40 parameters", serve(t, crd).update(mapping(t, "old39: b"), mapping(t, "p39: c")), "spec.p39: Forbidden")
}
