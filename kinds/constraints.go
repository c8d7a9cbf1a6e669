package kinds

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/constraints"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/typedtext"
)

// A parameter's enum and pattern are about the text of a value, and its minimum and maximum about the number
// in that text, whatever its type. OpenAPI has each keyword for one type only, so CEL rules do what they can of the rest.

// maxRuleRuns is how often a node may occur in a value and still get a rule. In a list
// or a map without a limit, the server reckons with as many runs as a request has room for.
const maxRuleRuns = 1000

func isConstrained(definition api.ParameterDefinition) bool {
	return len(definition.Enum) > 0 || definition.Pattern != "" || hasRange(definition)
}

func hasRange(definition api.ParameterDefinition) bool {
	return definition.Minimum != nil || definition.Maximum != nil
}

// constrain gives each scalar of a schema the constraints of a parameter.
func constrain(schema *props, definition api.ParameterDefinition) {
	if isConstrained(definition) {
		constrainNode(schema, definition, 1)
	}
}

func constrainNode(schema *props, definition api.ParameterDefinition, occurrences float64) {
	eachChild(schema, func(name string, child *props) {
		room := int64(1)
		if name == "" {
			room = ptr.Deref(cmp.Or(schema.MaxItems, schema.MaxProperties), math.MaxInt64)
		}
		constrainNode(child, definition, occurrences*float64(room))
	})
	schema.Nullable = schema.Nullable && constraints.Allows(definition, nil)
	if schema.Type == typeArray || schema.Type == typeObject {
		return
	}
	c := &scalarChecks{definition: definition, node: schema, takesRules: occurrences <= maxRuleRuns && takesRules(schema)}
	if schema.Type == typeBoolean || len(definition.Enum) > 0 && !isFreeForm(schema) {
		c.addChoices()
	} else {
		c.addPattern()
		c.addRange()
	}
	c.attach()
}

func isFreeForm(schema *props) bool { return schema.Type == "" && !schema.XIntOrString }

// takesRules is false for what CEL cannot see, or may see as a date, a duration or bytes.
func takesRules(scalar *props) bool {
	return !isFreeForm(scalar) && (scalar.Type != typeString || scalar.Format == "")
}

// scalarChecks gathers what holds one node to a parameter's constraints.
type scalarChecks struct {
	definition api.ParameterDefinition
	node       *props
	takesRules bool
	keywords   props
}

func (c *scalarChecks) addRule(rule, message string) {
	if c.takesRules {
		c.node.XValidations = append(c.node.XValidations, apiextensionsv1.ValidationRule{Rule: rule, Message: message})
	}
}

// attach puts the keywords on the node itself where it can, since a refusal by allOf is harder to read.
func (c *scalarChecks) attach() {
	node, added := c.node, c.keywords
	hasOwn := len(node.Enum)+len(node.AnyOf) > 0 || node.Pattern != "" || node.Minimum != nil || node.Maximum != nil || node.ExclusiveMinimum || node.ExclusiveMaximum
	switch {
	case equality.Semantic.DeepEqual(added, props{}):
	// No enum allows null, and no bound may be beyond a narrow format.
	case hasOwn, node.Nullable && len(added.Enum) > 0, node.Format == "int32", node.Format == "float":
		node.AllOf = append(node.AllOf, added)
	default:
		node.Enum, node.Pattern, node.Minimum, node.Maximum, node.AnyOf = added.Enum, added.Pattern, added.Minimum, added.Maximum, added.AnyOf
		node.AllOf = append(node.AllOf, added.AllOf...)
	}
}

// choices are the values that pass every constraint. An entry such as 1.50, which no number is printed as, gives none.
func (c *scalarChecks) choices() (allowed []any) {
	entries, types := c.definition.Enum, []api.ParameterType{api.ParameterType(c.node.Type)}
	switch {
	case c.node.Type == typeBoolean:
		entries, types = []string{"true", "false"}, []api.ParameterType{api.TypeBool}
	case c.node.XIntOrString:
		types = []api.ParameterType{api.TypeString, api.TypeInteger}
	}
	for _, entry := range entries {
		for _, of := range types {
			if value, fits := typedtext.Parse(entry, of); fits && constraints.Allows(c.definition, value) && !slices.Contains(allowed, value) {
				allowed = append(allowed, value)
			}
		}
	}
	return allowed
}

func (c *scalarChecks) addChoices() {
	allowed := c.choices()
	c.keywords.Enum = enumOf(allowed)
	isWhole := func(value any) bool { return jsonType(value) == typeInteger }
	switch {
	case len(allowed) == 0:
		// An empty enum would allow all.
		c.keywords.AllOf = []props{{Not: &props{}}}
	case c.node.Type == typeNumber && slices.ContainsFunc(allowed, isWhole):
		c.refuseFractions(allowed)
	}
}

func enumOf(values []any) (enum []apiextensionsv1.JSON) {
	for _, value := range values {
		raw, _ := jsonvalue.Encode(value)
		enum = append(enum, apiextensionsv1.JSON{Raw: raw})
	}
	return enum
}

// refuseFractions makes up for the server, which cuts 1.5 to 1 before it compares it with a whole number in an enum.
func (c *scalarChecks) refuseFractions(allowed []any) {
	var texts, doubles []string
	var alternatives []props
	for _, value := range allowed {
		number, _ := strconv.ParseFloat(jsonvalue.Text(value), 64)
		texts, doubles, alternatives = append(texts, jsonvalue.Text(value)), append(doubles, celDouble(number)), append(alternatives, exactly(number))
	}
	if c.takesRules {
		c.addRule("self in ["+strings.Join(doubles, ", ")+"]", "must be one of "+strings.Join(texts, ", "))
	} else {
		c.keywords.AnyOf = alternatives
	}
}

func exactly(number float64) props { return props{Minimum: &number, Maximum: &number} }

// addPattern leaves a number to the controller. The server takes no rule on its text, for whose length it knows no limit.
func (c *scalarChecks) addPattern() {
	pattern := c.definition.Pattern
	if pattern == "" && len(c.definition.Enum) > 0 {
		// An enum on a free-form node would refuse lists and maps.
		pattern = each(c.definition.Enum, "|", regexp.QuoteMeta)
	}
	if pattern != "" && c.node.Type != typeInteger && c.node.Type != typeNumber {
		c.keywords.Pattern = anchored(pattern)
	}
}

// anchored matches the whole value, which a pattern in a CRD does not by itself.
func anchored(pattern string) string { return "^" + grouped(pattern) + "$" }

func grouped(pattern string) string {
	if _, err := regexp.Compile("(?:" + pattern + ")"); err != nil {
		// A quotation that runs to the end would take in the bracket.
		pattern += `\E`
	}
	return "(?:" + pattern + ")"
}

// addRange allows for the server, which makes an int64 of a bound before it compares a whole number with it.
func (c *scalarChecks) addRange() {
	minimum, maximum := c.definition.Minimum, c.definition.Maximum
	switch {
	case !hasRange(c.definition):
	case c.node.Type == typeInteger:
		c.keywords.Minimum, c.keywords.Maximum = wholeBound(minimum, math.Ceil), wholeBound(maximum, math.Floor)
	case c.node.Type == typeString, c.takesRules && (c.node.XIntOrString || !isWholeBound(minimum) || !isWholeBound(maximum)):
		c.addRule(rangeRule(c.definition))
	default:
		if minimum != nil && *minimum >= -largestBound {
			c.keywords.Minimum = c.plainBound(min(*minimum, largestBound))
		}
		if maximum != nil && *maximum <= largestBound {
			c.keywords.Maximum = c.plainBound(max(*maximum, -largestBound))
		}
	}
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

func isWholeBound(bound *float64) bool {
	return bound == nil || *wholeBound(bound, math.Trunc) == *bound
}

// plainBound also refuses the whole number that would slip through, such as 0 for a minimum of 0.5.
func (c *scalarChecks) plainBound(bound float64) *float64 {
	onlyRange := api.ParameterDefinition{Minimum: c.definition.Minimum, Maximum: c.definition.Maximum}
	if cut := *wholeBound(&bound, math.Trunc); c.node.Type == typeNumber && !constraints.Allows(onlyRange, cut) {
		c.keywords.AllOf = append(c.keywords.AllOf, props{Not: new(exactly(cut))})
	}
	return &bound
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
