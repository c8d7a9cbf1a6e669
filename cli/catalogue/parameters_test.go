package catalogue

import (
	"strings"
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/testing/yamltest"
)

func TestEachKeyShowsItsDefaultAndRules(t *testing.T) {
	for written, want := range map[string]string{
		"type: object, value: {a: 5}, schema: {properties: {a: {type: integer, default: 1}, b: {type: integer, default: 2}}}": `p {"a":5} -; p.a 5 -; p.b 2 -`,
		"type: object, schema: {required: [a], properties: {a: {type: string, format: email, maxLength: 9}}}":                 "p - required; p.a - required, format email, at most 9 characters",
		"type: array, schema: {items: {type: number, minimum: 0, exclusiveMinimum: true, multipleOf: 2}}":                     "p - -; p[] - more than 0, a multiple of 2",
		"type: array, schema: {items: {type: string}, x-kubernetes-validations: [{rule: size(self) < 3}]}":                    "p - size(self) < 3; p[] - -",
	} {
		definition := yamltest.Parse[api.ParameterDefinition](t, "{name: p, "+written+"}")
		var rows []string
		for _, row := range parameterRows(definition, false) {
			rows = append(rows, row[0]+" "+row[2]+" "+row[3])
		}
		if got := strings.Join(rows, "; "); got != want {
			t.Errorf("%s gave %q, want %q", written, got, want)
		}
	}
}
