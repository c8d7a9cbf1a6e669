package kinds

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/typedtext"
)

// A parameter's enum and pattern are about the text of a value, and its minimum and maximum about the number
// in that text, whatever its type. OpenAPI has each keyword for one type only, so CEL rules do the rest.

func isConstrained(definition api.ParameterDefinition) bool {
	return len(definition.Enum) > 0 || definition.Pattern != "" || hasRange(definition)
}

func hasRange(definition api.ParameterDefinition) bool {
	return definition.Minimum != nil || definition.Maximum != nil
}

// anchored matches the whole value, which a pattern in a CRD does not by itself.
func anchored(pattern string) string {
	if _, err := regexp.Compile("(?:" + pattern + ")"); err != nil {
		// A quotation that runs to the end would take in the bracket.
		pattern += `\E`
	}
	return "^(?:" + pattern + ")$"
}

// constrain gives a scalar's schema the constraints of a parameter.
func constrain(schema *props, definition api.ParameterDefinition) {
	addRule := func(rule, message string) {
		schema.XValidations = append(schema.XValidations, apiextensionsv1.ValidationRule{Rule: rule, Message: strings.Join(strings.Fields(message), " ")})
	}
	addPattern := func(asText string) {
		if definition.Pattern != "" {
			addRule(fmt.Sprintf("%s.matches(%q)", asText, anchored(definition.Pattern)), "must match the pattern "+definition.Pattern)
		}
	}
	switch schema.Type {
	case typeString:
		setEnum(schema, definition.Enum, api.TypeString)
		if definition.Pattern != "" {
			schema.Pattern = anchored(definition.Pattern)
		}
		if hasRange(definition) {
			addRule(rangeRule(definition))
		}
	case typeInteger:
		setEnum(schema, definition.Enum, api.TypeInteger)
		addPattern("string(self)")
		// The server takes no bound that the type cannot hold.
		schema.Minimum, schema.Maximum = wholeBound(definition.Minimum, math.Ceil), wholeBound(definition.Maximum, math.Floor)
	case typeNumber:
		if setEnum(schema, definition.Enum, api.TypeNumber); len(schema.Enum) > 0 {
			// The server cuts 1.5 to 1 before it compares it with a whole number.
			addRule("dyn(self) in "+celList(schema.Enum), "must be one of "+strings.Join(definition.Enum, ", "))
		}
		// CEL prints a large double with an exponent.
		addPattern("(self > -1e18 && self < 1e18 && self == double(int(self)) ? string(int(self)) : string(self))")
		schema.Minimum, schema.Maximum = definition.Minimum, definition.Maximum
	case typeBoolean:
		if isConstrained(definition) {
			allowOnly(schema, allowedTruths(definition))
		}
	}
}

// setEnum leaves out an entry that no value of the type is printed as, such as 1.50.
func setEnum(schema *props, entries []string, of api.ParameterType) {
	if len(entries) == 0 {
		return
	}
	var allowed []any
	for _, entry := range entries {
		if value, fits := typedtext.Parse(entry, of); fits && jsonvalue.Text(value) == entry {
			allowed = append(allowed, value)
		}
	}
	allowOnly(schema, allowed)
}

func allowOnly(schema *props, allowed []any) {
	for _, value := range allowed {
		raw, _ := jsonvalue.Encode(value)
		schema.Enum = append(schema.Enum, apiextensionsv1.JSON{Raw: raw})
	}
	if len(allowed) == 0 {
		// An empty enum would allow all.
		schema.AllOf = append(schema.AllOf, props{Not: &props{}})
	}
}

func allowedTruths(definition api.ParameterDefinition) (allowed []any) {
	for _, truth := range []bool{true, false} {
		text := strconv.FormatBool(truth)
		matches, _ := regexp.MatchString(anchored(definition.Pattern), text)
		inEnum := len(definition.Enum) == 0 || slices.Contains(definition.Enum, text)
		if inEnum && (matches || definition.Pattern == "") && !hasRange(definition) {
			allowed = append(allowed, truth)
		}
	}
	return allowed
}

// largestBound is the largest float64 that an int64 holds.
const largestBound = 1<<63 - 1024

func wholeBound(bound *float64, round func(float64) float64) *float64 {
	if bound == nil {
		return nil
	}
	// Adding zero turns a negative zero into the one that a server gives back.
	return new(min(max(round(*bound), -largestBound), largestBound) + 0)
}

func rangeRule(definition api.ParameterDefinition) (rule, message string) {
	lowest, highest := -math.MaxFloat64, math.MaxFloat64
	var limits []string
	if definition.Minimum != nil {
		lowest, limits = *definition.Minimum, append(limits, "at least "+jsonvalue.Text(*definition.Minimum))
	}
	if definition.Maximum != nil {
		highest, limits = *definition.Maximum, append(limits, "at most "+jsonvalue.Text(*definition.Maximum))
	}
	return fmt.Sprintf("double(self) >= %s && double(self) <= %s", celDouble(lowest), celDouble(highest)), "must be a number of " + strings.Join(limits, " and ")
}

func celDouble(number float64) string { return strconv.FormatFloat(number, 'e', -1, 64) }

func celList(numbers []apiextensionsv1.JSON) string {
	items := make([]string, len(numbers))
	for i, number := range numbers {
		float, _ := strconv.ParseFloat(string(number.Raw), 64)
		items[i] = celDouble(float)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// constrainMembers gives a list or map without a schema members of one type, which alone can have constraints.
// One whose default is nested stays open, and is checked by the controller.
func constrainMembers(schema *props, definition api.ParameterDefinition) {
	members, of := membersOf(defaultOf(definition)), api.TypeString
	isNested := func(member any) bool { return jsonType(member) == typeArray || jsonType(member) == typeObject }
	if !isConstrained(definition) || slices.ContainsFunc(members, isNested) {
		return
	}
	isNumber := func(member any) bool { return fitsType(member, typeNumber) }
	if hasRange(definition) && len(members) == 0 || slices.ContainsFunc(members, isNumber) {
		of = api.TypeNumber
	}
	member := schemaOfType(of)
	if schema.Type == typeArray {
		schema.Items.Schema = &member
	} else {
		*schema = mapOf(member)
	}
	constrainScalars(schema, definition)
}

func membersOf(collection any) (members []any) {
	if byKey, isMap := collection.(map[string]any); isMap {
		for _, member := range byKey {
			members = append(members, member)
		}
		return members
	}
	members, _ = collection.([]any)
	return members
}

// constrainScalars adds a parameter's constraints to those of each scalar in its schema. It adds
// no CEL rule, since the server reckons with one run for each member that a request has room for.
func constrainScalars(schema *props, definition api.ParameterDefinition) {
	if !isConstrained(definition) {
		return
	}
	eachChild(schema, func(_ string, child *props) { constrainScalars(child, definition) })
	if schema.Type != typeArray && schema.Type != typeObject && schema.Type != "" {
		added := props{Type: schema.Type}
		constrain(&added, definition)
		added.Type, added.XValidations = "", nil
		schema.AllOf = append(schema.AllOf, added)
	}
}

// eachChild lets visit change the nodes below one. The name is empty for the members of a list or a map.
func eachChild(schema *props, visit func(name string, child *props)) {
	for name, property := range schema.Properties {
		visit(name, &property)
		schema.Properties[name] = property
	}
	for _, member := range []*props{itemsOf(schema), valuesOf(schema)} {
		if member != nil {
			visit("", member)
		}
	}
}

func itemsOf(schema *props) *props {
	if schema.Items == nil {
		return nil
	}
	return schema.Items.Schema
}

func valuesOf(schema *props) *props {
	if schema.AdditionalProperties == nil {
		return nil
	}
	return schema.AdditionalProperties.Schema
}
