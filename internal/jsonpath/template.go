package jsonpath

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// maxTextBytes is far beyond any name or key, which is all that a Template gives.
const maxTextBytes = 32 << 10

// ErrNoMatch means that a query matched nothing.
var ErrNoMatch = errors.New("matches nothing")

// Template is text with {...} queries in it, such as "{.metadata.name}-web".
type Template struct {
	parts []part
}

// part is literal text, a query to print, or a query to range over with a body.
type part struct {
	text   string
	query  *Query
	ranges bool
	body   []part
}

// ParseTemplate compiles text with any number of queries.
func ParseTemplate(text string) (*Template, error) {
	nodes, err := parse(text)
	if err != nil {
		return nil, err
	}
	parts, _, err := parseParts(nodes, false)
	if err != nil {
		return nil, err
	}
	return &Template{parts: parts}, nil
}

func parseParts(nodes []jsonpath.Node, inRange bool) (parts []part, rest []jsonpath.Node, err error) {
	for len(nodes) > 0 {
		node := nodes[0]
		nodes = nodes[1:]
		if text, ok := node.(*jsonpath.TextNode); ok {
			parts = append(parts, part{text: text.Text})
			continue
		}
		steps := node.(*jsonpath.ListNode).Nodes
		if inRange && startsWith(steps, "end") {
			return parts, nodes, nil
		}
		next := part{ranges: startsWith(steps, "range")}
		if next.ranges {
			steps = steps[1:]
			if next.body, nodes, err = parseParts(nodes, true); err != nil {
				return nil, nil, err
			}
		}
		if next.query, err = newQuery(steps); err != nil {
			return nil, nil, err
		}
		parts = append(parts, next)
	}
	if inRange {
		return nil, nil, errors.New("{range} has no {end}")
	}
	return parts, nil, nil
}

func startsWith(steps []jsonpath.Node, word string) bool {
	if len(steps) == 0 {
		return false
	}
	identifier, ok := steps[0].(*jsonpath.IdentifierNode)
	return ok && identifier.Name == word
}

// Execute fills the template from data. Several matches are joined by spaces.
func (t *Template) Execute(data any) (string, error) {
	var out strings.Builder
	if err := newEvaluation().print(&out, t.parts, data); err != nil {
		return "", err
	}
	return out.String(), nil
}

func (e *evaluation) print(out *strings.Builder, parts []part, data any) error {
	for _, part := range parts {
		out.WriteString(part.text)
		if part.query == nil {
			continue
		}
		matches, err := e.find(part.query.steps, data)
		if err != nil {
			return err
		}
		if len(matches) == 0 && !part.ranges {
			return ErrNoMatch
		}
		for i, match := range matches {
			switch {
			case part.ranges:
				err = e.print(out, part.body, match)
			case i > 0:
				out.WriteString(" " + jsonvalue.Text(match))
			default:
				out.WriteString(jsonvalue.Text(match))
			}
			if err != nil {
				return err
			}
			if out.Len() > maxTextBytes {
				return fmt.Errorf("gives more than %d KiB of text", maxTextBytes>>10)
			}
		}
	}
	return nil
}
