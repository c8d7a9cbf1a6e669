package manifestfiles

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/yamlvalue"
)

// jsonRoots parses concatenated JSON values. A YAML parser refuses those, and
// the surrogate pairs with which JSON escapes an emoji.
func jsonRoots(text string) ([]*yaml.Node, error) {
	if err := checkJSON(text); err != nil {
		return nil, err
	}
	parser := &jsonParser{decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	parser.decoder.UseNumber()
	return parser.nodes()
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

type jsonParser struct {
	decoder *json.Decoder
	text    string
	offset  int64
	line    int
}

// nodes reads values up to the end of the enclosing object, array or text.
func (p *jsonParser) nodes() (nodes []*yaml.Node, err error) {
	for p.decoder.More() {
		node, err := p.node()
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func (p *jsonParser) node() (*yaml.Node, error) {
	token, err := p.decoder.Token()
	if err != nil {
		return nil, err
	}
	end := p.decoder.InputOffset()
	p.line += strings.Count(p.text[p.offset:end], "\n")
	p.offset = end

	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case json.Delim:
		return node, p.fill(node, token)
	case string:
		node.Style, node.Value = yaml.DoubleQuotedStyle, token
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(token)
	}
	node.Tag = node.ShortTag()
	return node, nil
}

func (p *jsonParser) fill(node *yaml.Node, opening json.Delim) (err error) {
	node.Kind = yaml.SequenceNode
	if opening == '{' {
		node.Kind = yaml.MappingNode
	}
	if node.Content, err = p.nodes(); err != nil {
		return err
	}
	_, err = p.decoder.Token()
	return err
}
