package yamlvalue

import (
	"fmt"
	"math"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/jsonvalue"
)

const (
	maxDepth = 256
	// maxAliasBytes stops a few lines of nested aliases from filling memory.
	maxAliasBytes = 32 << 20
	nodeBytes     = 32
)

// Keys says what a repeated mapping key means.
type Keys bool

// The two readings of a repeated key.
const (
	UniqueKeys  Keys = false
	LastKeyWins Keys = true
)

// Value converts a node to a JSON value. Errors are of type *Error.
func Value(node *yaml.Node, keys Keys) (any, error) {
	return (&converter{keys: keys}).value(node, 1)
}

type converter struct {
	keys       Keys
	inAlias    int
	aliasBytes int
}

func tooDeep(line int) *Error {
	return &Error{Line: line, Limit: true, Message: fmt.Sprintf("YAML is nested more than %d deep", maxDepth)}
}

func (c *converter) value(node *yaml.Node, depth int) (any, error) {
	if c.inAlias > 0 {
		c.aliasBytes += nodeBytes + len(node.Value)
	}
	if c.aliasBytes > maxAliasBytes {
		return nil, &Error{Line: node.Line, Limit: true, Message: fmt.Sprintf("aliases expand to more than %d MiB", maxAliasBytes>>20)}
	}
	switch {
	case node.Kind == yaml.ScalarNode:
		return scalar(node)
	case node.Kind == yaml.AliasNode:
		c.inAlias++
		defer func() { c.inAlias-- }()
		return c.value(node.Alias, depth)
	case depth > maxDepth:
		return nil, tooDeep(node.Line)
	case node.Kind == yaml.MappingNode:
		return c.mapping(node, depth)
	}
	items := make([]any, len(node.Content))
	for i, item := range node.Content {
		var err error
		if items[i], err = c.value(item, depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (c *converter) mapping(node *yaml.Node, depth int) (any, error) {
	object := make(map[string]any, len(node.Content)/2)
	var merges []any
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if c.inAlias > 0 || key != node.Content[i] {
			c.aliasBytes += len(key.Value)
		}
		if key.Kind != yaml.ScalarNode {
			return nil, &Error{Line: key.Line, Message: "a mapping key must be a scalar"}
		}
		member, err := c.value(node.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		if node.Content[i].Tag == "!!merge" {
			sources, isList := member.([]any)
			if !isList {
				sources = []any{member}
			}
			merges = append(merges, sources...)
			continue
		}
		if _, repeated := object[key.Value]; repeated && c.keys == UniqueKeys {
			return nil, &Error{Line: key.Line, Message: fmt.Sprintf("key %q is repeated", key.Value)}
		}
		object[key.Value] = member
	}
	return object, merge(object, merges, node.Line)
}

func merge(object map[string]any, sources []any, line int) error {
	for _, source := range sources {
		members, ok := source.(map[string]any)
		if !ok {
			return &Error{Line: line, Message: "<< merges mappings only"}
		}
		for key, member := range members {
			if _, set := object[key]; !set {
				object[key] = member
			}
		}
	}
	return nil
}

func scalar(node *yaml.Node) (any, error) {
	if node.Style == 0 {
		// Kubernetes' tools read YAML 1.1, where these words are booleans.
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true, nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false, nil
		}
	}
	switch node.Tag {
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
	default:
		return node.Value, nil
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, &Error{Line: node.Line, Message: "the value does not fit its tag " + node.Tag}
	}
	switch number := value.(type) {
	case int, int64, uint64:
		return jsonvalue.Number(fmt.Sprint(number)), nil
	case float64:
		if math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, &Error{Line: node.Line, Message: "JSON has no NaN or infinity; quote the value"}
		}
		if digits := strings.ReplaceAll(node.Value, "_", ""); strings.Trim(digits, "+-0123456789") == "" {
			return jsonvalue.Number(digits), nil
		}
		return jsonvalue.Number(jsonvalue.Text(number)), nil
	}
	return value, nil
}
