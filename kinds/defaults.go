package kinds

import (
	"slices"
	"strings"
	"unicode"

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
	if len(below) > 0 {
		slices.SortFunc(below, slices.Compare)
		dropChecksOfDefaults(schema, below)
		dropUnsoundListType(schema)
		schema.XValidations = guardRules(schema.XValidations, below)
	}
	return below
}

func dropChecksOfDefaults(schema *props, below []defaulted) {
	seesAny := func(check props) bool {
		return slices.ContainsFunc(below, func(path defaulted) bool { return sees(check, path) })
	}
	schema.Enum, schema.AllOf = nil, slices.DeleteFunc(schema.AllOf, seesAny)
	if slices.ContainsFunc(schema.OneOf, seesAny) {
		schema.OneOf = nil
	}
	if slices.ContainsFunc(schema.AnyOf, seesAny) {
		schema.AnyOf = nil
	}
	if schema.Not != nil && seesAny(*schema.Not) {
		schema.Not = nil
	}
}

// sees reports whether a check, such as a branch of a oneOf, may judge a value differently once it has a default.
func sees(check props, path defaulted) bool {
	step, rest := path[0], path[1:]
	inner := slices.Concat(check.AllOf, check.AnyOf, check.OneOf)
	if check.Not != nil {
		inner = append(inner, *check.Not)
	}
	if len(check.Enum) > 0 || slices.ContainsFunc(inner, func(branch props) bool { return sees(branch, path) }) {
		return true
	}
	child, isNamed := check.Properties[step]
	switch {
	case len(rest) == 0:
		return isNamed || slices.Contains(check.Required, step) || check.MinProperties != nil || check.MaxProperties != nil
	case step == "" && itemsOf(&check) != nil:
		return sees(*itemsOf(&check), rest)
	}
	return isNamed && sees(child, rest)
}

// guardRules leaves out a rule that reads a default inside a list or a map, where no guard can be written.
func guardRules(rules apiextensionsv1.ValidationRules, below []defaulted) (guarded apiextensionsv1.ValidationRules) {
	for _, rule := range rules {
		guards, canGuard := guardsFor(rule.Rule, below)
		if !canGuard {
			continue
		}
		if len(guards) > 0 {
			if rule.Message == "" {
				rule.Message = "failed rule: " + strings.Join(strings.Fields(rule.Rule), " ")
			}
			// The line break ends a comment.
			rule.Rule = strings.Join(guards, " || ") + " || (" + rule.Rule + "\n)"
		}
		guarded = append(guarded, rule)
	}
	return guarded
}

// guardsFor has a condition for each default whose whole path a rule names, which holds while the value lacks that field.
func guardsFor(rule string, below []defaulted) (guards []string, canGuard bool) {
	isOutsideName := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(rule, isOutsideName)
	// A rule may spell a reserved word, such as namespace, with or without its escape.
	isUnnamed := func(step string) bool {
		escaped, _ := apiservercel.Escape(step)
		return step != "" && !slices.Contains(words, escaped) && !slices.Contains(words, step)
	}
	for _, path := range below {
		if slices.ContainsFunc(path, isUnnamed) {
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
