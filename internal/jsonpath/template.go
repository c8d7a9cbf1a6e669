package jsonpath

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// maxTextBytes is the most that an output may have, and far beyond any name or key.
const maxTextBytes = 32 << 10

// ErrNoMatch means that a query matched nothing.
var ErrNoMatch = errors.New("matches nothing")

// QueryError names the query of a Template that has failed.
type QueryError struct {
	Query string
	Err   error
}

func (e *QueryError) Error() string { return e.Query + " " + e.Err.Error() }

func (e *QueryError) Unwrap() error { return e.Err }

// Template is text with {...} queries in it, such as "{.metadata.name}-web".
type Template struct {
	parts []part
}

// part is literal text, a query to print, or a query to range over with a body.
type part struct {
	// text is the literal text, or the query as it was written.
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
	parts, _, err := parseParts(nodes, spellings(text, nodes), false)
	if err != nil {
		return nil, err
	}
	return &Template{parts: parts}, nil
}

// spellings gives each query as it was written, which the parser does not keep.
func spellings(text string, nodes []jsonpath.Node) map[jsonpath.Node]string {
	queries := slices.DeleteFunc(slices.Clone(nodes), func(node jsonpath.Node) bool { return node.Type() == jsonpath.NodeText })
	written, spelt := action.FindAllString(text, -1), map[jsonpath.Node]string{}
	for i, query := range queries {
		// A stray quote can blur where a query ends.
		if spelt[query] = text; len(written) == len(queries) {
			spelt[query] = written[i]
		}
	}
	return spelt
}

func parseParts(nodes []jsonpath.Node, spelt map[jsonpath.Node]string, inRange bool) (parts []part, rest []jsonpath.Node, err error) {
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
		next := part{text: spelt[node], ranges: startsWith(steps, "range")}
		if next.ranges {
			steps = steps[1:]
			if next.body, nodes, err = parseParts(nodes, spelt, true); err != nil {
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

// Execute fills the template from data. Several matches are joined by spaces, and a range over nothing gives no text.
func (t *Template) Execute(data any) (string, error) {
	return (&printer{evaluation: newEvaluation()}).run(t.parts, data)
}

// ExecuteComplete is Execute for text that is of use only as a whole: a range must have a match too.
func (t *Template) ExecuteComplete(data any) (string, error) {
	return (&printer{evaluation: newEvaluation(), rangesMustMatch: true}).run(t.parts, data)
}

type printer struct {
	*evaluation
	rangesMustMatch bool
	out             strings.Builder
	// unmatched is the first query without a match. The others still run, since any other failure goes before it.
	unmatched error
}

func (p *printer) run(parts []part, data any) (string, error) {
	if err := cmp.Or(p.print(parts, data), p.unmatched); err != nil {
		return "", err
	}
	return p.out.String(), nil
}

func (p *printer) print(parts []part, data any) error {
	for _, part := range parts {
		if part.query == nil {
			p.out.WriteString(part.text)
			continue
		}
		// A range prints only what the queries of its body find.
		p.mayMatchHidden = part.ranges
		matches, err := p.find(part.query.steps, data)
		if err != nil {
			return &QueryError{Query: part.text, Err: err}
		}
		if len(matches) == 0 && p.unmatched == nil && (!part.ranges || p.rangesMustMatch) {
			p.unmatched = &QueryError{Query: part.text, Err: ErrNoMatch}
		}
		if err := p.printMatches(part, matches); err != nil {
			return err
		}
	}
	return nil
}

func (p *printer) printMatches(part part, matches []any) error {
	for i, match := range matches {
		switch {
		case part.ranges:
			if err := p.print(part.body, match); err != nil {
				return err
			}
		case i > 0:
			p.out.WriteString(" " + jsonvalue.Text(match))
		default:
			p.out.WriteString(jsonvalue.Text(match))
		}
		if p.out.Len() > maxTextBytes {
			return fmt.Errorf("gives more than %d KiB of text", maxTextBytes>>10)
		}
	}
	return nil
}
