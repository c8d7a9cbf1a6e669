package scaffold

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// jsonType is a type as JSON Schema names it.
type jsonType string

const (
	typeString  jsonType = "string"
	typeInteger jsonType = "integer"
	typeNumber  jsonType = "number"
	typeBoolean jsonType = "boolean"
	typeArray   jsonType = "array"
	typeObject  jsonType = "object"
	typeNull    jsonType = "null"
)

// allTypes is in the order in which a value that may have several gets one.
var allTypes = []jsonType{typeString, typeNumber, typeInteger, typeBoolean, typeObject, typeArray, typeNull}

func typeOf(value any) jsonType {
	switch value.(type) {
	case nil:
		return typeNull
	case string:
		return typeString
	case bool:
		return typeBoolean
	case int64:
		return typeInteger
	case []any:
		return typeArray
	case map[string]any:
		return typeObject
	}
	return typeNumber
}

// asJSON gives a copy of a value in which a whole number is an int64.
func asJSON(value any) any {
	data, _ := jsonvalue.Encode(value)
	decoded, _ := jsonvalue.Decode(data)
	return decoded
}

// shape is the schemas that one value must all pass, with their references followed. Its answers may allow more than they do, and never less.
type shape []*jsonschema.Schema

// maxChoiceDepth ends the search through a schema that is one of its own choices.
const maxChoiceDepth = 3

func shapeOf(schemas ...*jsonschema.Schema) (s shape) {
	for queue := slices.Clone(schemas); len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if next == nil || slices.Contains(s, next) {
			continue
		}
		s, queue = append(s, next), slices.Concat(queue, []*jsonschema.Schema{next.Ref}, next.AllOf)
		// A choice between a schema and null is how many generators write an optional value.
		if choices := choicesOf(next); len(choices) == 1 {
			queue = append(queue, choices[0])
		}
	}
	return s
}

// choicesOf leaves out a choice of null.
func choicesOf(schema *jsonschema.Schema) []*jsonschema.Schema {
	return slices.DeleteFunc(slices.Concat(schema.AnyOf, schema.OneOf), func(choice *jsonschema.Schema) bool {
		return choice.Types != nil && slices.Equal(choice.Types.ToStrings(), []string{string(typeNull)})
	})
}

// types returns those that a value may have. With a number, an integer is among them.
func (s shape) types() []jsonType { return s.typesWithin(maxChoiceDepth) }

func (s shape) typesWithin(depth int) []jsonType {
	allowed := slices.Clone(allTypes)
	narrow := func(to []jsonType) {
		allowed = slices.DeleteFunc(allowed, func(of jsonType) bool {
			return !slices.Contains(to, of) && (of != typeInteger || !slices.Contains(to, typeNumber))
		})
	}
	for _, schema := range s {
		if schema.Types != nil {
			narrow(mapped(schema.Types.ToStrings(), func(name string) jsonType { return jsonType(name) }))
		}
		if choices := choicesOf(schema); len(choices) > 1 && depth > 0 {
			narrow(slices.Concat(mapped(choices, func(choice *jsonschema.Schema) []jsonType { return shapeOf(choice).typesWithin(depth - 1) })...))
		}
	}
	if values := s.enumWithin(depth); values != nil {
		narrow(mapped(values, typeOf))
	}
	return allowed
}

// enum returns the values that are allowed, or nil if they are not listed.
func (s shape) enum() []any { return s.enumWithin(maxChoiceDepth) }

func (s shape) enumWithin(depth int) []any {
	for _, schema := range s {
		switch choices := choicesOf(schema); {
		case schema.Const != nil:
			return []any{asJSON(*schema.Const)}
		case schema.Enum != nil:
			return mapped(schema.Enum.Values, asJSON)
		case len(choices) > 1 && depth > 0:
			lists := mapped(choices, func(choice *jsonschema.Schema) []any { return shapeOf(choice).enumWithin(depth - 1) })
			if !slices.ContainsFunc(lists, func(list []any) bool { return list == nil }) {
				return slices.Concat(lists...)
			}
		}
	}
	return nil
}

// member is the shape of what a map has under a key.
func (s shape) member(key string) shape {
	var found []*jsonschema.Schema
	for _, schema := range s {
		var matching []*jsonschema.Schema
		for pattern, member := range schema.PatternProperties {
			if pattern.MatchString(key) {
				matching = append(matching, member)
			}
		}
		slices.SortFunc(matching, func(a, b *jsonschema.Schema) int { return cmp.Compare(a.Location, b.Location) })
		other, _ := schema.AdditionalProperties.(*jsonschema.Schema)
		found = append(found, cmp.Or(schema.Properties[key], cmp.Or(matching...), other))
	}
	return shapeOf(found...)
}

// anyMember is the shape of a map's members, if that does not depend on their keys.
func (s shape) anyMember() shape {
	return shapeOf(mapped(s, func(schema *jsonschema.Schema) *jsonschema.Schema {
		if other, isSchema := schema.AdditionalProperties.(*jsonschema.Schema); isSchema && len(schema.PatternProperties) == 0 {
			return other
		}
		return nil
	})...)
}

// item is the shape of a list's items, if that does not depend on their places.
func (s shape) item() shape {
	return shapeOf(mapped(s, func(schema *jsonschema.Schema) *jsonschema.Schema {
		if len(schema.PrefixItems) > 0 {
			return nil
		}
		older, _ := schema.Items.(*jsonschema.Schema)
		return cmp.Or(schema.Items2020, older)
	})...)
}

func (s shape) propertyNames() (names []string) {
	for _, schema := range s {
		names = append(names, sortedKeys(schema.Properties)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s shape) names(key string) bool { return slices.Contains(s.propertyNames(), key) }

// isClosed reports whether a map may have only the keys that are named.
func (s shape) isClosed() bool {
	return slices.ContainsFunc(s, func(schema *jsonschema.Schema) bool {
		return schema.AdditionalProperties == false && len(schema.PatternProperties) == 0
	})
}

func (s shape) description() string {
	return strings.TrimSpace(first(s, func(schema *jsonschema.Schema) string { return schema.Description }))
}

func (s shape) title() string {
	return first(s, func(schema *jsonschema.Schema) string { return schema.Title })
}

func (s shape) pattern() string {
	if pattern := first(s, func(schema *jsonschema.Schema) jsonschema.Regexp { return schema.Pattern }); pattern != nil {
		return pattern.String()
	}
	return ""
}

func (s shape) lengths() (shortest, longest *int) {
	return first(s, func(schema *jsonschema.Schema) *int { return schema.MinLength }), first(s, func(schema *jsonschema.Schema) *int { return schema.MaxLength })
}

// bounds are inclusive. Only for an integer can they leave out an exclusive bound itself.
func (s shape) bounds(of jsonType) (lowest, highest *float64) {
	bound := func(inclusive, exclusive *big.Rat, inwards float64) *float64 {
		if inclusive == nil && exclusive == nil {
			return nil
		}
		number, _ := cmp.Or(exclusive, inclusive).Float64()
		if exclusive != nil && exclusive.IsInt() && of == typeInteger {
			number += inwards
		}
		return &number
	}
	return first(s, func(schema *jsonschema.Schema) *float64 { return bound(schema.Minimum, schema.ExclusiveMinimum, 1) }),
		first(s, func(schema *jsonschema.Schema) *float64 { return bound(schema.Maximum, schema.ExclusiveMaximum, -1) })
}

// first returns a keyword of the first schema that has it.
func first[T comparable](s shape, keyword func(*jsonschema.Schema) T) T {
	return cmp.Or(mapped(s, keyword)...)
}

func mapped[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
