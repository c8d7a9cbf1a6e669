package manifestfiles

import (
	"cmp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Document is one object, and where it was written.
type Document struct {
	Object *unstructured.Unstructured

	file string
	root *yaml.Node
}

// At returns the position of a field such as spec.parameters[0].name, or of
// its nearest parent that was written. "" is the object itself.
func (d *Document) At(path string) Position {
	_, line := descend(d.root, path)
	return Position{File: d.file, Line: line}
}

// Within returns the position of one line of a field's text. Only a literal
// block keeps its lines; any other style gives the field's position.
func (d *Document) Within(path string, line int) Position {
	node, _ := descend(d.root, path)
	if node.Style&yaml.LiteralStyle == 0 {
		return d.At(path)
	}
	last := strings.Count(strings.TrimRight(node.Value, "\n"), "\n") + 1
	return Position{File: d.file, Line: node.Line + min(line, last)}
}

// descend follows a path as far as it exists. The line is that of the last key or item.
func descend(node *yaml.Node, path string) (*yaml.Node, int) {
	line := node.Line
	for {
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
		label, child, rest := step(node, strings.TrimPrefix(path, "."))
		if child == nil {
			return node, line
		}
		node, line, path = child, label.Line, rest
	}
}

func step(node *yaml.Node, path string) (label, child *yaml.Node, rest string) {
	if node.Kind == yaml.SequenceNode {
		digits, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(digits); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i], rest
		}
		return nil, nil, ""
	}
	// Keys may hold dots, so the longest that fits wins.
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		after, fits := strings.CutPrefix(path, key.Value)
		if fits && (after == "" || after[0] == '.' || after[0] == '[') && (label == nil || len(after) < len(rest)) {
			label, child, rest = key, node.Content[i+1], after
		}
	}
	for _, merged := range mergedInto(node) {
		if child == nil {
			label, child, rest = step(merged, path)
		}
	}
	return label, child, rest
}

// mergedInto returns the mappings that a mapping takes in with "<<".
func mergedInto(node *yaml.Node) (mappings []*yaml.Node) {
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Tag != "!!merge" {
			continue
		}
		sources := []*yaml.Node{node.Content[i+1]}
		if sources[0].Kind == yaml.SequenceNode {
			sources = sources[0].Content
		}
		for _, source := range sources {
			mappings = append(mappings, cmp.Or(source.Alias, source))
		}
	}
	return mappings
}

func itemNode(list *yaml.Node, index int) *yaml.Node {
	node, _ := descend(list, "["+strconv.Itoa(index)+"]")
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
