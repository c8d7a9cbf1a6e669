package manifestfiles

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/yamlvalue"
)

// jsonRoots parses concatenated JSON values. A YAML parser refuses those, and
// the surrogate pairs with which JSON escapes an emoji.
func jsonRoots(text string) ([]*yaml.Node, error) {
	if err := checkJSON(text); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	// open holds the stream, and the objects and arrays that have not ended yet.
	open := []*yaml.Node{{}}
	for line := 1; ; {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return open[0].Content, nil
		} else if err != nil {
			return nil, err
		}
		line += strings.Count(text[start:decoder.InputOffset()], "\n")
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		node, parent := jsonNode(token, line), open[len(open)-1]
		if parent.Content = append(parent.Content, node); node.Kind != yaml.ScalarNode {
			open = append(open, node)
		}
	}
}

// jsonNode returns the node that a token starts.
func jsonNode(token json.Token, line int) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: line}
	switch text, isString := token.(string); {
	case token == json.Delim('{'):
		node.Kind = yaml.MappingNode
	case token == json.Delim('['):
		node.Kind = yaml.SequenceNode
	case isString:
		node.Style, node.Value = yaml.DoubleQuotedStyle, text
	default:
		node.Value = jsonvalue.Text(token)
	}
	node.Tag = node.ShortTag()
	return node
}

// checkJSON finds what reading by token would not: the offset of an error, and
// nesting deep enough to exhaust the stack.
func checkJSON(text string) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		err := decoder.Decode(new(json.RawMessage))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			end := len(text)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				end = min(end, int(syntax.Offset))
			}
			return &yamlvalue.Error{Line: 1 + strings.Count(strings.TrimRight(text[:end], "\n"), "\n"), Message: "invalid JSON: " + err.Error()}
		}
	}
}
