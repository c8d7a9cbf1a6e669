package manifestfiles

import (
	"fmt"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/yamlvalue"
)

// checkStringDefaults refuses a Template's string default that reading alters, as it makes 16 of 16.0. Only the file still shows that.
func (d *Document) checkStringDefaults() (problems Problems) {
	if kind := d.Object.GroupVersionKind(); kind.Group != api.Group || kind.Kind != api.KindTemplate {
		return nil
	}
	field, _, _ := unstructured.NestedFieldNoCopy(d.Object.Object, "spec", "parameters")
	definitions, _ := field.([]any)
	for i, item := range definitions {
		definition, _ := item.(map[string]any)
		if definition["type"] != string(api.TypeString) {
			continue
		}
		switch definition["value"].(type) {
		case nil, string, float64:
			// A fraction is still one after reading, so the Template's own checks refuse it.
			continue
		}
		path, read := fmt.Sprintf("spec.parameters[%d].value", i), jsonvalue.Text(definition["value"])
		if written, _ := yamlvalue.Descend(d.root, path); written.Kind == yaml.ScalarNode && written.Value != read {
			problems = append(problems, d.At(path).Errorf("parameter %q is a string with the unquoted default %s, which would become %s: quote it",
				jsonvalue.Text(definition["name"]), written.Value, read))
		}
	}
	return problems
}
