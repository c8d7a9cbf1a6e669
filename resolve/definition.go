package resolve

import "github.com/templet-io/templet/api"

// MustBeSet reports whether an instance fails without a parameter: it is required, or its schema refuses what its defaults give.
func MustBeSet(definition api.ParameterDefinition) bool {
	if definition.Required || !needsValue(definition) {
		return definition.Required
	}
	_, problem := defaultOf(definition)
	return problem != nil
}

// AllowsScalar reports whether a scalar passes a parameter's enum, pattern, minimum and maximum.
func AllowsScalar(definition api.ParameterDefinition, scalar any) bool {
	pattern, problem := patternOf(definition)
	return problem == nil && brokenRule(definition, pattern, scalar) == ""
}
