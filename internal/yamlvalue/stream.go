// Package yamlvalue turns a YAML stream into JSON values, as kubectl reads
// them, while keeping line numbers and every digit of an integer.
package yamlvalue

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Error is a fault at a line of the stream.
type Error struct {
	Line    int
	Message string
	// Limit is set when the text is valid but too deep or too large.
	Limit bool
	// Syntax is set when the text is not YAML.
	Syntax bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Files joined end to end keep their byte order marks.
var leadingBOM = regexp.MustCompile(`(\A|(?m:^---[^\n]*\n))\x{FEFF}`)

// Documents yields the root node of each document, empty ones included. It
// stops after the first error, which is an *Error.
func Documents(text string) iter.Seq2[*yaml.Node, error] {
	if strings.Contains(text, "\uFEFF") {
		text = strings.ReplaceAll(leadingBOM.ReplaceAllString(text, "$1"), "\n\uFEFF---", "\n---")
	}
	return func(yield func(*yaml.Node, error) bool) {
		decoder := yaml.NewDecoder(strings.NewReader(text))
		for line := 1; ; {
			var document yaml.Node
			err := decoder.Decode(&document)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(nil, locate(err, text, line))
				return
			}
			root := document.Content[0]
			line = root.Line
			if !yield(root, nil) {
				return
			}
		}
	}
}

// Find returns the node under a path of mapping keys, or nil.
func Find(node *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
		var member *yaml.Node
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if node.Content[i].Value == key {
				member = node.Content[i+1]
			}
		}
		if member == nil {
			return nil
		}
		node = member
	}
	return node
}
