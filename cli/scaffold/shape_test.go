package scaffold

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/internal/testing/yamltest"
)

func TestSchemas(t *testing.T) {
	const open = "x-kubernetes-preserve-unknown-fields: true"
	for _, test := range []struct{ name, schema, value, want string }{
		{name: "a number with a whole default", schema: `{type: number, maximum: 1.5}`, value: `1`, want: `{type: number, value: 1, maximum: 1.5}`},
		{name: "optional", schema: `{anyOf: [{type: integer, minimum: 1}, {type: "null"}]}`, want: `{type: integer, minimum: 1}`},
		{name: "allOf", schema: `{allOf: [{type: [integer, string, "null"]}, {type: [number, "null"], exclusiveMaximum: 5}]}`, want: `{type: integer, maximum: 4}`},
		{name: "several types go by the default", schema: `{type: [string, boolean]}`, value: `true`, want: `{type: bool, value: true}`},
		{name: "an enum gives the type", schema: `{enum: [1, 2, null]}`, want: `{type: integer, enum: ["1", "2"]}`},
		{name: "choices of constants", schema: `{oneOf: [{const: a}, {const: b}]}`, value: `a`, want: `{type: string, value: a, enum: [a, b]}`},
		{name: "a file of the chart", schema: `{$ref: "port.json"}`, value: `80`, want: `{type: integer, value: 80, maximum: 65535}`},
		{name: "a pattern that may match anywhere", schema: `{pattern: "Gi$"}`, value: `1Gi`, want: fmt.Sprintf(`{type: string, value: 1Gi, pattern: '%s*(?:Gi$)%[1]s*'}`, safeCharacter)},
		{name: "a pattern that would let a tenant pass an action", schema: `{pattern: "^a.*$"}`, value: `a`, want: `{type: string, value: a}`},
		{name: "a pattern that would cost the default", schema: `{pattern: "^a"}`, value: `"a{b}"`, want: `{type: string, value: "a{b}"}`},
		{name: "lengths", schema: `{minLength: 1, maxLength: 9}`, value: `a`, want: fmt.Sprintf(`{type: string, value: a, pattern: '%s{1,9}'}`, safeCharacter)},
		{name: "a map of one type", schema: `{additionalProperties: {type: string}}`, value: `{}`, want: `{type: object, value: {}, schema: {additionalProperties: {type: string}}}`},
		{
			name: "Helm merges in what a map requires", schema: `{required: [a], properties: {a: {type: integer}}, additionalProperties: {type: string}}`, value: `{a: 1}`,
			want: `{type: object, value: {a: 1}, schema: {properties: {a: {type: integer}}, ` + open + `}}`,
		},
		{name: "keys by pattern", schema: `{patternProperties: {"^a": {}}, additionalProperties: false}`, value: `{ab: 1}`, want: `{type: object, value: {ab: 1}}`},
		{name: "conditions", schema: `{if: {required: [a]}, then: {required: [b]}, not: {required: [c]}}`, value: `{}`, want: `{type: object, value: {}}`},
		{name: "a tuple", schema: `{prefixItems: [{type: string}], items: {type: integer}}`, value: `[a, 1]`, want: `{type: array, value: [a, 1]}`},
		{name: "an unset list", schema: `{type: [array, "null"], minItems: 1}`, want: `{type: array}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := chartWith(t, "v: "+test.value, "values.schema.json", schemaOfV(t, test.schema), "port.json", `{"type": "integer", "maximum": 65535}`)
			got := expectChartsDefaults(t, c, "v").Spec.Parameters[0]
			got.Name, got.Description = "", ""
			want := yamltest.Parse[map[string]any](t, test.want)
			if want["name"] = ""; string(encoded(asJSON(got)).Raw) != string(encoded(want).Raw) {
				t.Errorf("got %s", encoded(got).Raw)
			}
		})
	}
}

func schemaOfV(t *testing.T, schema string) string {
	text, err := yaml.YAMLToJSON([]byte("properties: {v: " + schema + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestASchemaThatHoldsItselfIsCut(t *testing.T) {
	var members []string
	for i := range 12 {
		members = append(members, fmt.Sprintf(`key%d: {$ref: "#/properties/v"}`, i))
	}
	c := chartWith(t, "v: {key1: {key2: {}}}", "values.schema.json", schemaOfV(t, "{type: object, additionalProperties: false, properties: {"+strings.Join(members, ", ")+"}}"))
	template := expectChartsDefaults(t, c, "v")
	if size := len(template.Spec.Parameters[0].Schema.Raw); size > maxSchemaBytes {
		t.Errorf("the schema has %d bytes", size)
	}
	if _, err := c.order(template, yamltest.Parse[map[string]any](t, "v: {key1: {key1: {key1: {key1: {}}}}}")); err != nil {
		t.Error(err)
	}
	_, err := c.order(template, yamltest.Parse[map[string]any](t, "v: {key99: {}}"))
	expectError(t, err, "unknown key v.key99")
}
