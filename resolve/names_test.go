package resolve

import (
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

func TestAParameterIsSetOnceByAnyOfItsNames(t *testing.T) {
	const (
		renamed = "[{name: p, value: d, formerNames: [old, older]}]"
		source  = "valueFrom: {configMapKeyRef: {name: b, key: k}}"
	)
	for name, c := range map[string]struct{ definitions, overrides, want string }{
		"neither":               {renamed, "[]", `"d"`},
		"the name":              {renamed, "[{name: p, value: a}]", `"a"`},
		"a former name":         {renamed, "[{name: older, value: a}]", `"a"`},
		"a source":              {renamed, "[{name: old, " + source + "}]", `"shop-b"`},
		"a fallback":            {renamed, "[{name: old, valueFrom: {configMapKeyRef: {name: none, key: k}}, defaultValue: f}]", `"f" SourceNotFound`},
		"both":                  {renamed, "[{name: old, value: a}, {name: p, value: a}]", "InvalidParameter: is set more than once, by a value for old and a value for p"},
		"two former names":      {renamed, "[{name: old, value: a}, {name: older, " + source + "}]", "InvalidParameter: is set more than once"},
		"a value and a source":  {"[{name: p}]", "[{name: p, value: a}, {name: p, " + source + "}]", "InvalidParameter: is set more than once, by a value for p and a source for p"},
		"a required one":        {"[{name: p, required: true, formerNames: [old]}]", "[{name: old, value: a}]", `"a"`},
		"a locked one":          {"[{name: p, disableOverride: true, formerNames: [old]}]", "[{name: old, value: a}]", "OverrideNotAllowed"},
		"its constraints":       {"[{name: p, enum: [a], formerNames: [old]}]", "[{name: old, value: b}]", "InvalidParameter: must be one of"},
		"a name that was freed": {"[{name: p}]", "[{name: old, value: a}]", `InvalidParameter: parameter "old" is unknown`},
		"a clash":               {"[{name: p, formerNames: [q]}, {name: q}]", "[{name: q, value: a}]", `InvalidParameter: has the former name "q"`},
	} {
		t.Run(name, func(t *testing.T) { expect(t, newRequest(t, c.definitions, c.overrides), c.want) })
	}
}

func TestNamesMustNotClash(t *testing.T) {
	for definitions, clashes := range map[string]int{
		"[{name: a, formerNames: [b]}, {name: c, formerNames: [d]}]": 0,
		"[{name: a, formerNames: [a]}]":                              1,
		"[{name: a, formerNames: [b]}, {name: b}]":                   1,
		"[{name: a, formerNames: [c]}, {name: b, formerNames: [c]}]": 1,
		"[{name: a, formerNames: [b]}, {name: b, formerNames: [a]}]": 2,
	} {
		if _, _, problems := Defaults(yamltest.Parse[[]api.ParameterDefinition](t, definitions)); len(problems) != clashes {
			t.Errorf("%s: got %v", definitions, problems)
		}
	}
}

func TestASourceStaysReadUnderAnotherName(t *testing.T) {
	request := newRequest(t, "[{name: p, formerNames: [old]}]", "[{name: p, valueFrom: {secretKeyRef: {name: gone, key: k}}, defaultValue: f}]")
	request.Instance.Status.ResolvedParameters = []api.ResolvedParameter{{Name: "old", ValueFrom: request.Instance.Spec.Parameters[0].ValueFrom}}
	expect(t, request, "ParameterResolutionFailed: cannot be resolved")
}
