package catalogue

import (
	"bytes"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/internal/testing/yamltest"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/resolve"
)

func TestTheInstanceToStartFromIsAccepted(t *testing.T) {
	for _, definition := range []string{
		"required: true", "required: true, value: 1.10", "type: bool, required: true", "type: integer, required: true, minimum: 2.5",
		"type: number, required: true, maximum: -4", `required: true, enum: ["on"]`, "value: a, disableOverride: true",
		"type: number, required: true, minimum: 0.1, maximum: 0.9", "value: optional",
		`type: integer, required: true, value: "2"`, `type: integer, required: true, enum: ["3"]`, `type: array, required: true, value: "[1]"`, "required: true, value: [a]",
		"type: array, schema: {minItems: 1, items: {type: integer, minimum: 0, exclusiveMinimum: true, multipleOf: 5}}",
		"type: array, schema: {minItems: 1, items: {type: number, minimum: 0, maximum: 1, exclusiveMinimum: true, exclusiveMaximum: true}}",
		"type: array, schema: {minItems: 2, items: {type: string}}",
		"type: object, schema: {required: [a], properties: {a: {type: object, required: [b], properties: {b: {type: boolean}}}}}",
	} {
		template := yamltest.Parse[*api.Template](t, "spec: {parameters: [{name: p, "+definition+"}]}")
		instance := yamltest.Parse[*api.TemplateInstance](t, starter(template))
		if plain, _ := yaml.YAMLToJSON([]byte(starter(template))); bytes.Contains(plain, []byte("null")) {
			t.Errorf("%s: a server-side apply would refuse the null in %s", definition, plain)
		}
		if _, err := resolve.Parameters(resolve.Request{Template: &template.Spec, Instance: instance}); err != nil {
			t.Errorf("%s: %v, for\n%s", definition, err, starter(template))
		}
		checkStarterOfKind(t, definition)
	}
	checkStarterOfKind(t, "required: true, reference: Required")
}

// checkStarterOfKind has a name that YAML would take for a boolean. It also tries the comments.
func checkStarterOfKind(t *testing.T, definition string) {
	t.Helper()
	template := yamltest.Parse[*api.Template](t, `{metadata: {name: t}, spec: {api: {group: example.com, kind: Thing}, parameters: [{name: "on", `+definition+"}]}}")
	defined, err := kinds.Define(template)
	if err != nil {
		t.Fatal(err)
	}
	var schemas admission.Schemas
	if err := schemas.Add(defined.CRD()); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{starter(template), strings.ReplaceAll(starter(template), "# ", "")} {
		if _, refusals := schemas.Admit(t.Context(), yamltest.Parse[*unstructured.Unstructured](t, text)); len(refusals) > 0 {
			t.Errorf("%s: %v, for\n%s", definition, refusals, text)
		}
	}
}

func TestUsableFrom(t *testing.T) {
	for targets, want := range map[string]string{
		"null":                               "namespace platform",
		"{}":                                 "namespace platform",
		"{explicit: {deny: {literal: [a]}}}": "any namespace, except a",
		"{explicit: {deny: {literal: [a]}}, selector: {matchLabels: {k: v}}}":  "namespaces labelled k=v, except a",
		"{explicit: {allow: {literal: [a]}}, selector: {matchLabels: {k: v}}}": "a, or namespaces labelled k=v",
	} {
		template := yamltest.Parse[*api.Template](t, "{metadata: {namespace: platform}, spec: {targetNamespaces: "+targets+"}}")
		if got := usableFrom(template); got != want {
			t.Errorf("%s gave %q, want %q", targets, got, want)
		}
	}
}
