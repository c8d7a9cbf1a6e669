package yamlvalue

import (
	"cmp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Descend follows a path such as spec.ports[0].name as far as it exists. The line is that of the last key or item.
func Descend(node *yaml.Node, path string) (*yaml.Node, int) {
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
		if !fits {
			after, fits = strings.CutPrefix(path, "["+key.Value+"]")
		}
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
