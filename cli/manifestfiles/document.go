package manifestfiles

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/templet-io/templet/internal/yamlvalue"
)

// Document is one object, and where it was written.
type Document struct {
	Object *unstructured.Unstructured

	// text is that of the whole file.
	file, text string
	root       *yaml.Node
}

// At returns the position of a field such as spec.parameters[0].name, or of
// its nearest parent that was written. "" is the object itself.
func (d *Document) At(path string) Position {
	_, line := yamlvalue.Descend(d.root, path)
	return Position{File: d.file, Line: line}
}

func itemNode(list *yaml.Node, index int) *yaml.Node {
	node, _ := yamlvalue.Descend(list, "["+strconv.Itoa(index)+"]")
	return node
}

// checkIdentity reports what keeps the object from being named.
func (d *Document) checkIdentity() (problems Problems) {
	generated := d.Object.GetGenerateName() != ""
	for _, field := range []struct {
		path     string
		required bool
	}{{"apiVersion", true}, {"kind", true}, {"metadata.name", !generated}, {"metadata.namespace", false}} {
		value, _, _ := unstructured.NestedFieldNoCopy(d.Object.Object, strings.Split(field.path, ".")...)
		if text, isString := value.(string); value != nil && !isString {
			problems = append(problems, d.At(field.path).Errorf("%s must be a string: quote it", field.path))
		} else if text == "" && field.required {
			return append(problems, d.At(field.path).Errorf("%s is missing", field.path))
		}
	}
	if _, err := schema.ParseGroupVersion(d.Object.GetAPIVersion()); err != nil {
		problems = append(problems, d.At("apiVersion").Errorf("apiVersion must be VERSION or GROUP/VERSION"))
	}
	return problems
}
