package catalogue

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/resolve"
)

// placeholder stands for a string that only the consumer knows.
const placeholder = "change-me"

const maxExampleItems = 3

// schemaOf describes any parameter as a schema, so that one piece of code serves it and the keys below it.
func schemaOf(definition api.ParameterDefinition) (schema apiextensionsv1.JSONSchemaProps) {
	if definition.Schema != nil {
		// The Template's status reports a schema that cannot be read.
		_ = json.Unmarshal(definition.Schema.Raw, &schema)
	}
	schema.Type, schema.Default = string(definition.Type), cmp.Or(definition.Value, schema.Default)
	schema.Description = cmp.Or(definition.Description, schema.Description)
	schema.Pattern, schema.Minimum, schema.Maximum = definition.Pattern, definition.Minimum, definition.Maximum
	for _, allowed := range definition.Enum {
		schema.Enum = append(schema.Enum, apiextensionsv1.JSON{Raw: []byte(quoted(allowed))})
	}
	return schema
}

// mustBeSet is also true where a schema asks for more than its defaults give.
func mustBeSet(definition api.ParameterDefinition) bool {
	_, complete, _ := resolve.Defaults([]api.ParameterDefinition{definition})
	return definition.Required || definition.Schema != nil && !complete
}

func startingValue(definition api.ParameterDefinition) any {
	value := example(schemaOf(definition))
	switch value.(type) {
	case map[string]any, []any:
		return value
	}
	if definition.Type == "" || definition.Type == api.TypeString {
		// An unquoted number or boolean is refused for these types.
		return jsonvalue.Text(value)
	}
	return value
}

// example returns the default, or else the simplest value that may pass.
func example(schema apiextensionsv1.JSONSchemaProps) any {
	switch {
	case schema.Default != nil:
		return decoded(*schema.Default)
	case schema.Type == "array" && schema.MinItems != nil && schema.Items != nil && schema.Items.Schema != nil:
		return slices.Repeat([]any{example(*schema.Items.Schema)}, int(min(max(*schema.MinItems, 0), maxExampleItems)))
	case schema.Type == "array":
		return []any{}
	case schema.Type == "object":
		members := map[string]any{}
		for _, name := range schema.Required {
			if property := schema.Properties[name]; property.Default == nil {
				members[name] = example(property)
			}
		}
		return members
	case len(schema.Enum) > 0:
		return decoded(schema.Enum[0])
	case schema.Type == "boolean" || schema.Type == string(api.TypeBool):
		return false
	case schema.Minimum != nil || schema.Maximum != nil || schema.Type == "number" || schema.Type == "integer":
		return exampleNumber(schema)
	}
	return placeholder
}

// exampleNumber prefers a whole number, and takes the middle of a range that has none.
func exampleNumber(schema apiextensionsv1.JSONSchemaProps) float64 {
	least, most := ptr.Deref(schema.Minimum, math.Inf(-1)), ptr.Deref(schema.Maximum, math.Inf(1))
	step := ptr.Deref(schema.MultipleOf, 1)
	lowest, highest := math.Ceil(least/step)*step, math.Floor(most/step)*step
	if schema.ExclusiveMinimum && lowest == least {
		lowest += step
	}
	if schema.ExclusiveMaximum && highest == most {
		highest -= step
	}
	switch {
	case step <= 0:
		return 0
	case lowest > highest:
		return (least + most) / 2
	case schema.Minimum != nil:
		return lowest
	}
	return min(step, highest)
}

func decoded(raw apiextensionsv1.JSON) any {
	value, _ := jsonvalue.Decode(raw.Raw)
	return value
}
