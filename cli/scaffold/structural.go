package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// props is a schema as a CRD holds it.
type props = apiextensionsv1.JSONSchemaProps

// A schema may refer to itself, or to all of Kubernetes' types. These limits keep a Template readable.
const (
	maxSchemaDepth = 8
	maxSchemaBytes = 8 << 10
)

// conversion turns a shape into a structural schema. What that cannot say is left to the chart's own check at the render.
type conversion struct {
	// depth is how many more levels are described.
	depth int
	// inList is set where Helm merges no default in, so that a required key must be given.
	inList bool
}

// structuralSchemas describes a list or a map at each depth that is within the limits, the deepest first.
func structuralSchemas(s shape, of jsonType) (schemas []props) {
	var last []byte
	for depth := range maxSchemaDepth {
		schema := conversion{depth: depth}.as(s, of)
		text := encoded(schema).Raw
		if len(text) > maxSchemaBytes || slices.Equal(text, last) {
			break
		}
		schemas, last = slices.Insert(schemas, 0, schema), text
	}
	return schemas
}

// anyOfType accepts every value of a type.
func anyOfType(of jsonType) props { return conversion{}.as(nil, of) }

func anyValue() props { return props{XPreserveUnknownFields: new(true), Nullable: true} }

func (c conversion) member(s shape) props {
	c.depth--
	types, schema := s.types(), anyValue()
	isNullable := slices.Contains(types, typeNull)
	switch types = slices.DeleteFunc(types, func(of jsonType) bool { return of == typeNull }); {
	case len(types) == 1, slices.Equal(types, []jsonType{typeNumber, typeInteger}):
		schema = c.as(s, types[0])
	case slices.Equal(types, []jsonType{typeString, typeInteger}):
		schema = props{XIntOrString: true}
	}
	schema.Description, schema.Nullable = firstSentence(s.description()), isNullable
	return schema
}

func (c conversion) as(s shape, of jsonType) props {
	schema := props{Type: string(of)}
	switch of {
	case typeObject:
		c.describeMap(&schema, s)
		return schema
	case typeArray:
		c.describeList(&schema, s)
		return schema
	case typeString:
		shortest, longest := s.lengths()
		schema.Pattern, schema.MinLength, schema.MaxLength = s.pattern(), wide(shortest), wide(longest)
	case typeInteger, typeNumber:
		schema.Minimum, schema.Maximum = s.bounds(of)
	}
	for _, value := range s.enum() {
		schema.Enum = append(schema.Enum, *encoded(value))
	}
	return schema
}

func (c conversion) describeList(schema *props, s shape) {
	c.inList = true
	item := anyValue()
	if c.depth > 0 && len(s.item()) > 0 {
		item = c.member(s.item())
	}
	schema.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}
	if c.depth > 0 {
		schema.MinItems = wide(first(s, func(schema *jsonschema.Schema) *int { return schema.MinItems }))
		schema.MaxItems = wide(first(s, func(schema *jsonschema.Schema) *int { return schema.MaxItems }))
	}
}

func (c conversion) describeMap(schema *props, s shape) {
	names := s.propertyNames()
	switch {
	case c.depth > 0 && len(names) == 0 && len(s.anyMember()) > 0:
		schema.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(c.member(s.anyMember()))}
		return
	case c.depth == 0 || !s.isClosed():
		schema.XPreserveUnknownFields = new(true)
	}
	if c.depth == 0 {
		return
	}
	schema.Properties = map[string]props{}
	for _, name := range names {
		schema.Properties[name] = c.member(s.member(name))
		if c.inList && slices.ContainsFunc(s, func(schema *jsonschema.Schema) bool { return slices.Contains(schema.Required, name) }) {
			schema.Required = append(schema.Required, name)
		}
	}
}

// refusing returns a map's schema in which one key may not be set.
func refusing(schema props, key reservedKey) props {
	if len(key.at) == 0 {
		refused := anyOfType(key.of)
		refused.Description, refused.XValidations = "This "+key.why+".", apiextensionsv1.ValidationRules{{Rule: "false", Message: key.why}}
		return refused
	}
	// A structural schema cannot both name keys and describe all others.
	if schema.Type != string(typeObject) || schema.AdditionalProperties != nil {
		schema = anyOfType(typeObject)
	}
	schema = *schema.DeepCopy()
	if schema.Nullable = false; schema.Properties == nil {
		schema.Properties = map[string]props{}
	}
	name := key.at[0]
	key.at = key.at[1:]
	schema.Properties[name] = refusing(schema.Properties[name], key)
	return schema
}

func firstSentence(text string) string {
	line, _, _ := strings.Cut(text, "\n\n")
	line = strings.Join(strings.Fields(line), " ")
	if end := sentenceEnd.FindStringIndex(line); end != nil {
		return line[:end[0]+len("x.")]
	}
	return line
}

var sentenceEnd = regexp.MustCompile(`[a-z]\. [A-Z]`)

func wide(number *int) *int64 {
	if number == nil {
		return nil
	}
	return new(int64(*number))
}

func encoded(value any) *apiextensionsv1.JSON {
	// The values come from JSON or YAML.
	raw, _ := jsonvalue.Encode(value)
	return &apiextensionsv1.JSON{Raw: raw}
}
