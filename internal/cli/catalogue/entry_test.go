package catalogue

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/resolve"
)

func TestTheInstanceToStartFromIsAccepted(t *testing.T) {
	for _, definition := range []string{
		"required: true", "required: true, value: 1.10", "type: bool, required: true", "type: integer, required: true, minimum: 2.5",
		"type: number, required: true, maximum: -4", `required: true, enum: ["on"]`, "value: a, disableOverride: true",
		"type: array, schema: {minItems: 2, items: {type: string}}",
		"type: object, schema: {required: [a], properties: {a: {type: object, required: [b], properties: {b: {type: boolean}}}}}",
	} {
		template, instance := &api.Template{}, &api.TemplateInstance{}
		if err := yaml.UnmarshalStrict([]byte("spec: {parameters: [{name: p, "+definition+"}]}"), template); err != nil {
			t.Fatal(err)
		}
		if err := yaml.UnmarshalStrict([]byte(starter(template)), instance); err != nil {
			t.Fatal(err)
		}
		if _, err := resolve.Parameters(resolve.Request{Template: &template.Spec, Instance: instance}); err != nil {
			t.Errorf("%s: %v, for\n%s", definition, err, starter(template))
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
		template := &api.Template{}
		if err := yaml.UnmarshalStrict([]byte("{metadata: {namespace: platform}, spec: {targetNamespaces: "+targets+"}}"), template); err != nil {
			t.Fatal(err)
		}
		if got := usableFrom(template); got != want {
			t.Errorf("%s gave %q, want %q", targets, got, want)
		}
	}
}
