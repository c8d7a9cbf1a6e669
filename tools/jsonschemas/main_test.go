package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

func check(t *testing.T, compiled *jsonschema.Schema, document string) error {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return compiled.Validate(value)
}

func TestTheSchemasTakeTheExamplesAndMarkMistakes(t *testing.T) {
	folder := t.TempDir()
	if err := writeSchemas("../../manifests/crds", folder); err != nil {
		t.Fatal(err)
	}
	compile := func(name string) *jsonschema.Schema {
		return jsonschema.NewCompiler().MustCompile(filepath.Join(folder, name))
	}
	either := compile("templet.json")
	examples, _ := filepath.Glob("../../examples/*.yaml")
	for _, path := range examples {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for document := range strings.SplitSeq(string(text), "\n---\n") {
			if err := check(t, either, document); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	if err := check(t, either, "{apiVersion: template.openshift.io/v1, kind: Template, objects: []}"); err != nil {
		t.Errorf("a Template of another group is marked: %v", err)
	}
	const head = "{apiVersion: templates.v2.stakater.com/v2alpha1, metadata: {name: a}, "
	for _, c := range []struct{ file, rest, want string }{
		{"template_v2alpha1.json", "kind: Template, spec: {gotemplate: a, parameterz: []}}", "parameterz"},
		{"template_v2alpha1.json", "kind: Template, spec: {gotemplate: a, parameters: [{name: a, type: int}]}}", "integer"},
		{"templateinstance_v2alpha1.json", "kind: TemplateInstance, spec: {}}", "templateRef"},
	} {
		for _, compiled := range []*jsonschema.Schema{either, compile(c.file)} {
			if err := check(t, compiled, head+c.rest); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s gave %v, want a fault that names %s", c.rest, err, c.want)
			}
		}
	}
}
