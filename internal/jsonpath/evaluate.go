package jsonpath

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"k8s.io/client-go/util/jsonpath"
)

// Chained unions and descents multiply their matches. These share memory, but
// whoever prints them pays for every copy.
const (
	maxVisits     = 1_000_000
	maxMatchBytes = 32 << 20
)

var (
	errTooCostly = errors.New("the query visits too many values")
	errTooLarge  = fmt.Errorf("the query matches more than %d MiB", maxMatchBytes>>20)
)

type evaluation struct {
	visitsLeft, bytesLeft int
	// sawHidden is set once the result depends on a Hidden value.
	sawHidden      bool
	mayMatchHidden bool
}

func newEvaluation() *evaluation { return &evaluation{visitsLeft: maxVisits, bytesLeft: maxMatchBytes} }

func (e *evaluation) find(steps []jsonpath.Node, data any) ([]any, error) {
	matches := e.walk(steps, data)
	for _, match := range matches {
		if e.bytesLeft -= e.weight(match); e.bytesLeft < 0 {
			break
		}
	}
	switch {
	case e.sawHidden:
		return nil, ErrHidden
	case e.visitsLeft < 0:
		return nil, errTooCostly
	case e.bytesLeft < 0:
		return nil, errTooLarge
	}
	return slices.DeleteFunc(matches, func(match any) bool { return match == nil }), nil
}

// weight is roughly the length of a match as JSON.
func (e *evaluation) weight(value any) (size int) {
	size = len(`"",`)
	switch value := value.(type) {
	case Hidden:
		e.sawHidden = e.sawHidden || !e.mayMatchHidden
	case string:
		size += len(value)
	case []any:
		for _, item := range value {
			size += e.weight(item)
		}
	case map[string]any:
		for key, member := range value {
			size += len(key) + e.weight(member)
		}
	}
	return size
}

func (e *evaluation) walk(steps []jsonpath.Node, data any) []any {
	current := []any{data}
	for _, step := range steps {
		var next []any
		for _, value := range current {
			matches := e.step(step, value)
			if e.visitsLeft -= len(matches); e.visitsLeft < 0 {
				return nil
			}
			next = append(next, matches...)
		}
		if current = next; len(current) == 0 {
			break
		}
	}
	return current
}

func (e *evaluation) step(step jsonpath.Node, value any) []any {
	e.enter(value)
	switch step := step.(type) {
	case *jsonpath.FieldNode:
		return e.field(value, step.Value)
	case *jsonpath.ArrayNode:
		return slice(value, step.Params)
	case *jsonpath.WildcardNode:
		return members(value)
	case *jsonpath.RecursiveNode:
		return e.containers(nil, value)
	case *jsonpath.UnionNode:
		var matches []any
		for _, branch := range step.Nodes {
			matches = append(matches, e.walk(branch.Nodes, value)...)
		}
		return matches
	case *jsonpath.FilterNode:
		items, _ := value.([]any)
		e.visitsLeft -= len(items)
		return slices.DeleteFunc(slices.Clone(items), func(item any) bool { return !e.passes(step, item) })
	case *jsonpath.TextNode:
		return []any{step.Text}
	case *jsonpath.IntNode:
		return []any{int64(step.Value)}
	case *jsonpath.FloatNode:
		return []any{step.Value}
	case *jsonpath.BoolNode:
		return []any{step.Value}
	}
	return nil
}

// enter notes that the query looks inside a value.
func (e *evaluation) enter(value any) {
	if hidden, ok := value.(Hidden); ok && hidden.HasMembers {
		e.sawHidden = true
	}
}

func (e *evaluation) field(value any, name string) []any {
	if name == "" {
		return []any{value}
	}
	object, _ := value.(map[string]any)
	if member, ok := object[name]; ok {
		return []any{member}
	}
	e.enter(object[HiddenKey])
	return nil
}

func members(value any) []any {
	object, ok := value.(map[string]any)
	if !ok {
		items, _ := value.([]any)
		return items
	}
	sorted := make([]any, 0, len(object))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		sorted = append(sorted, object[key])
	}
	return sorted
}

func (e *evaluation) containers(found []any, value any) []any {
	e.enter(value)
	children := members(value)
	e.visitsLeft -= len(children)
	if len(children) > 0 {
		found = append(found, value)
	}
	for _, child := range children {
		found = e.containers(found, child)
	}
	return found
}

func slice(value any, params [3]jsonpath.ParamsEntry) []any {
	from, to, stride := params[0], params[1], params[2]
	if !from.Known && !to.Known && !stride.Known {
		return members(value)
	}
	items, _ := value.([]any)
	position := func(index int) int {
		if index < 0 {
			return index + len(items)
		}
		return index
	}
	start, end := position(from.Value), len(items)
	if to.Derived {
		if start < 0 || start >= len(items) {
			return nil
		}
		return items[start : start+1]
	}
	if to.Known {
		end = min(position(to.Value), end)
	}
	var matches []any
	for i := max(start, 0); i < end; i += min(max(stride.Value, 1), end) {
		matches = append(matches, items[i])
	}
	return matches
}

func (e *evaluation) passes(filter *jsonpath.FilterNode, item any) bool {
	left := e.walk(filter.Left.Nodes, item)
	if filter.Operator == "exists" {
		return len(left) > 0
	}
	right := e.walk(filter.Right.Nodes, item)
	if slices.ContainsFunc(left, isHidden) || slices.ContainsFunc(right, isHidden) {
		e.sawHidden = true
	}
	if len(right) != 1 {
		return false
	}
	return slices.ContainsFunc(left, func(value any) bool { return holds(value, filter.Operator, right[0]) })
}

func holds(left any, operator string, right any) bool {
	order, ok := compare(left, right)
	if !ok {
		return operator == "!="
	}
	switch operator {
	case "==":
		return order == 0
	case "!=":
		return order != 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	}
	return order >= 0
}

func compare(left, right any) (order int, ok bool) {
	switch left := left.(type) {
	case string:
		other, isString := right.(string)
		return cmp.Compare(left, other), isString
	case bool:
		return 0, left == right
	}
	a, b := exact(left), exact(right)
	if a == nil || b == nil {
		return 0, false
	}
	return a.Cmp(b), true
}

func exact(value any) *big.Float {
	switch value := value.(type) {
	case int64:
		return new(big.Float).SetInt64(value)
	case float64:
		return big.NewFloat(value)
	case json.Number:
		number, _ := new(big.Float).SetString(value.String())
		return number
	}
	return nil
}
