package catalogue

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/base/jsonvalue"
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

// lacksUsableDefault reports whether a schema asks for more than its defaults give.
func lacksUsableDefault(definition api.ParameterDefinition) bool {
	_, complete, _ := resolve.Defaults([]api.ParameterDefinition{definition})
	return definition.Schema != nil && !complete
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
	case schema.Minimum != nil:
		return math.Ceil(*schema.Minimum)
	case schema.Maximum != nil:
		return min(1, math.Floor(*schema.Maximum))
	case schema.Type == "number" || schema.Type == "integer":
		return 1
	}
	return placeholder
}

func decoded(raw apiextensionsv1.JSON) any {
	value, _ := jsonvalue.Decode(raw.Raw)
	return value
}
