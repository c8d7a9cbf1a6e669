// Package jsonpath evaluates Kubernetes JSONPath over decoded JSON.
//
// It uses client-go's parser but not its evaluator, which returns map members
// in random order, fails on an index out of range, cannot compare an integer
// with a float and is not safe to share. Compiled values here are immutable.
package jsonpath

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/util/jsonpath"
)

// maxLength keeps the recursive parser's stack small.
const maxLength = 4096

// Query is one compiled {...} expression.
type Query struct {
	steps []jsonpath.Node
}

// ParseQuery compiles exactly one query in braces.
func ParseQuery(text string) (*Query, error) {
	parts, err := parse(text)
	if err != nil {
		return nil, err
	}
	if len(parts) != 1 || parts[0].Type() != jsonpath.NodeList {
		return nil, errors.New("must be one query wrapped in {...}")
	}
	return newQuery(parts[0].(*jsonpath.ListNode).Nodes)
}

func newQuery(steps []jsonpath.Node) (*Query, error) {
	if err := check(steps); err != nil {
		return nil, err
	}
	return &Query{steps: steps}, nil
}

// IsList reports whether the query can match more than once: it has a
// wildcard, a descent, a filter, a slice or a union.
func (q *Query) IsList() bool {
	return slices.ContainsFunc(q.steps, func(step jsonpath.Node) bool {
		switch step := step.(type) {
		case *jsonpath.WildcardNode, *jsonpath.RecursiveNode, *jsonpath.FilterNode, *jsonpath.UnionNode:
			return true
		case *jsonpath.ArrayNode:
			return !step.Params[1].Derived
		}
		return false
	})
}

// Find returns the matches in a stable order. A null is no match. The matches
// share memory with data.
func (q *Query) Find(data any) ([]any, error) {
	return newEvaluation().find(q.steps, data)
}

// Select is Find for a caller that goes on to query the matches. So those may be or hold Hidden values.
func (q *Query) Select(data any) ([]any, error) {
	e := newEvaluation()
	e.mayMatchHidden = true
	return e.find(q.steps, data)
}

func parse(text string) (parts []jsonpath.Node, err error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("longer than %d characters", maxLength)
	}
	defer func() {
		// The parser slices out of range on some unfinished input.
		if recover() != nil {
			parts, err = nil, errors.New("invalid syntax")
		}
	}()
	parser, err := jsonpath.Parse("", action.ReplaceAllStringFunc(text, func(query string) string {
		return bracketOrString.ReplaceAllStringFunc(query, escapeBracketKeys)
	}))
	if err != nil {
		return nil, err
	}
	return parser.Root.Nodes, nil
}

const stringLiteral = `"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`

var (
	action = regexp.MustCompile(`\{(` + stringLiteral + `|\\.|[^}])*\}`)
	// Strings are matched so that brackets inside them are not.
	bracketOrString = regexp.MustCompile(`\.{0,2}\[ *('[^']+'|"[^"]+")( *, *('[^']+'|"[^"]+"))* *\]|` + stringLiteral)
	quotedKey       = regexp.MustCompile(`'[^']+'|"[^"]+"`)
	punctuation     = regexp.MustCompile(`\\?([.,\[\]$@{}* \t])`)
)

// escapeBracketKeys makes ['a.b/c'] name one key. The parser would split it at the dot.
func escapeBracketKeys(bracket string) string {
	if !strings.HasSuffix(bracket, "]") {
		return bracket
	}
	keys := quotedKey.FindAllString(bracket, -1)
	for i, key := range keys {
		keys[i] = punctuation.ReplaceAllString(key[1:len(key)-1], `\$1`)
	}
	descent := ""
	if strings.HasPrefix(bracket, "..") {
		descent = ".."
	}
	if len(keys) == 1 {
		return descent + "." + keys[0]
	}
	return descent + "['" + strings.Join(keys, "','") + "']"
}

// check refuses what the parser accepts but nothing can evaluate.
func check(steps []jsonpath.Node) error {
	for _, step := range steps {
		var err error
		switch step := step.(type) {
		case *jsonpath.IdentifierNode:
			err = fmt.Errorf("unexpected word %q; a field starts with a dot", step.Name)
		case *jsonpath.ArrayNode:
			if stride := step.Params[2]; stride.Known && stride.Value <= 0 {
				err = errors.New("the step of a slice must be positive")
			}
		case *jsonpath.UnionNode:
			for _, branch := range step.Nodes {
				err = errors.Join(err, check(branch.Nodes))
			}
		case *jsonpath.FilterNode:
			err = errors.Join(check(step.Left.Nodes), check(step.Right.Nodes))
			if !slices.Contains([]string{"exists", "==", "!=", "<", "<=", ">", ">="}, step.Operator) {
				err = fmt.Errorf("unknown filter operator %q", step.Operator)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
