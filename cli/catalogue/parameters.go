package catalogue

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/madeup"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/shorten"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/resolve"
)

// maxCellRunes keeps a default or a description from widening its table.
const maxCellRunes = 40

// parameterRows gives the table's row for a parameter, and one for each key below it.
func parameterRows(definition api.ParameterDefinition, isField bool) [][]string {
	var rules []string
	if resolve.MustBeGiven(definition) {
		rules = append(rules, "required")
	}
	if definition.DisableOverride {
		rules = append(rules, "locked")
	}
	if definition.Generate != nil {
		rules = append(rules, "generated")
	}
	if definition.ValueFrom != nil {
		rules = append(rules, "from the platform")
	}
	if definition.Immutable {
		rules = append(rules, "immutable")
	}
	if len(definition.FormerNames) > 0 {
		rules = append(rules, "formerly "+strings.Join(definition.FormerNames, " or "))
	}
	schema := madeup.SchemaOf(definition)
	if definition.Deprecated != "" {
		schema.Description = "Deprecated: " + strings.TrimRight(definition.Deprecated, ". \n") + ". " + schema.Description
	}
	if isField {
		schema.Type, rules = string(kinds.FieldType(definition)), append(rules, sourceRules(definition)...)
	}
	return rowsOf(definition.Name, schema, nil, rules)
}

// sourceRules names the field of a kind that takes a parameter's source.
func sourceRules(definition api.ParameterDefinition) []string {
	switch source := definition.Name + kinds.SourceSuffix; {
	case definition.DisableOverride, definition.Reference == "":
		return nil
	case definition.Reference == api.ReferenceRequired:
		return []string{"only as " + source}
	default:
		return []string{"also as " + source}
	}
}

// rowsOf takes in inherited what the default of an outer value has at this path. That is what an instance gets if it sets nothing.
func rowsOf(path string, schema apiextensionsv1.JSONSchemaProps, inherited any, rules []string) [][]string {
	value := inherited
	if value == nil && schema.Default != nil {
		value = decoded(*schema.Default)
	}
	fallback := "-"
	if value != nil {
		fallback = shorten.To(maxCellRunes, quoted(value))
	}
	rules = append(rules, constraintsOf(schema)...)
	rows := [][]string{{path, cmp.Or(schema.Type, "any"), fallback, cmp.Or(strings.Join(rules, ", "), "-"), schema.Description}}
	members, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		var required []string
		if slices.Contains(schema.Required, name) {
			required = []string{"required"}
		}
		rows = append(rows, rowsOf(path+"."+name, schema.Properties[name], members[name], required)...)
	}
	if items := schema.Items; items != nil && items.Schema != nil {
		rows = append(rows, rowsOf(path+"[]", *items.Schema, nil, nil)...)
	}
	if others := schema.AdditionalProperties; others != nil && others.Schema != nil {
		rows = append(rows, rowsOf(path+".*", *others.Schema, nil, nil)...)
	}
	return rows
}

func constraintsOf(schema apiextensionsv1.JSONSchemaProps) (rules []string) {
	if len(schema.Enum) > 0 {
		var allowed []string
		for _, value := range schema.Enum {
			allowed = append(allowed, jsonvalue.Text(decoded(value)))
		}
		rules = append(rules, "one of "+strings.Join(allowed, "|"))
	}
	if schema.Pattern != "" {
		rules = append(rules, "matches "+schema.Pattern)
	}
	if schema.Format != "" {
		rules = append(rules, "format "+schema.Format)
	}
	rules = slices.Concat(rules, numberRules(schema), sizeRules(schema.MinLength, schema.MaxLength, "character"),
		sizeRules(schema.MinItems, schema.MaxItems, "item"), sizeRules(schema.MinProperties, schema.MaxProperties, "key"))
	for _, rule := range schema.XValidations {
		rules = append(rules, cmp.Or(rule.Message, rule.Rule))
	}
	return rules
}

func numberRules(schema apiextensionsv1.JSONSchemaProps) (rules []string) {
	above, below := "at least ", "at most "
	if schema.ExclusiveMinimum {
		above = "more than "
	}
	if schema.ExclusiveMaximum {
		below = "less than "
	}
	if schema.Minimum != nil {
		rules = append(rules, above+jsonvalue.Text(*schema.Minimum))
	}
	if schema.Maximum != nil {
		rules = append(rules, below+jsonvalue.Text(*schema.Maximum))
	}
	if schema.MultipleOf != nil {
		rules = append(rules, "a multiple of "+jsonvalue.Text(*schema.MultipleOf))
	}
	return rules
}

func sizeRules(least, most *int64, unit string) (rules []string) {
	if least != nil {
		rules = append(rules, "at least "+display.Count(int(*least), unit))
	}
	if most != nil {
		rules = append(rules, "at most "+display.Count(int(*most), unit))
	}
	return rules
}
