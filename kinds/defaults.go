package kinds

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// defaulted is the way from a node of a schema to a field that has a default. A step is empty for a member of a list or a map.
type defaulted []string

// leaveOutDefaults moves the defaults of a parameter's schema into its descriptions, since the server would write them into objects.
// So the server sees a value without them, and each check that counts on one must then pass, and leave the verdict to the controller.
//
// For example, with a default for max, the rule `self.min <= self.max` becomes `!dyn(self).?max.hasValue() || (self.min <= self.max)`.
func leaveOutDefaults(schema *props) (below []defaulted) {
	eachChild(schema, func(name string, child *props) {
		if child.Default != nil && name != "" {
			below = append(below, defaulted{name})
			schema.Required = slices.DeleteFunc(schema.Required, func(required string) bool { return required == name })
			schema.MinProperties = nil
		}
		for _, path := range leaveOutDefaults(child) {
			below = append(below, slices.Concat(defaulted{name}, path))
		}
	})
	if schema.Default != nil {
		value, _ := jsonvalue.Decode(schema.Default.Raw)
		schema.Default, schema.Description = nil, joinLines(schema.Description, describeDefault(value))
	}
	if len(below) == 0 {
		return nil
	}
	slices.SortFunc(below, slices.Compare)
	// These compare whole values, or may require a field that has a default.
	schema.Enum, schema.OneOf, schema.AnyOf, schema.AllOf, schema.Not = nil, nil, nil, nil, nil
	isKey := func(path defaulted) bool { return len(path) == 2 && slices.Contains(schema.XListMapKeys, path[1]) }
	if slices.ContainsFunc(below, isKey) {
		schema.XListType, schema.XListMapKeys = nil, nil
	}
	schema.XValidations = guardRules(schema.XValidations, below)
	return below
}

// guardRules leaves out a rule that reads a default inside a list or a map, where no guard can be written.
func guardRules(rules apiextensionsv1.ValidationRules, below []defaulted) (guarded apiextensionsv1.ValidationRules) {
	for _, rule := range rules {
		guards, canGuard := guardsFor(rule.Rule, below)
		if len(guards) > 0 && rule.Message == "" {
			rule.Message = "failed rule: " + strings.Join(strings.Fields(rule.Rule), " ")
		}
		if len(guards) > 0 {
			// The line break ends a comment.
			rule.Rule = strings.Join(guards, " || ") + " || (" + rule.Rule + "\n)"
		}
		if canGuard {
			guarded = append(guarded, rule)
		}
	}
	return guarded
}

func guardsFor(rule string, below []defaulted) (guards []string, canGuard bool) {
	for _, path := range below {
		if last, _ := apiservercel.Escape(path[len(path)-1]); last == "" || !strings.Contains(rule, last) {
			continue
		}
		guard := "!dyn(self)"
		for _, step := range path {
			escaped, addressable := apiservercel.Escape(step)
			if !addressable {
				return nil, false
			}
			guard += ".?" + escaped
		}
		guards = append(guards, guard+".hasValue()")
	}
	return guards, true
}
