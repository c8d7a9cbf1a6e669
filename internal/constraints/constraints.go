// Package constraints holds a scalar against the enum, the pattern, the minimum and the maximum of a parameter.
package constraints

import (
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
)

// Number reads a number, or the text of one.
func Number(scalar any) (float64, bool) {
	value, err := strconv.ParseFloat(jsonvalue.Text(scalar), 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

// Pattern compiles a parameter's pattern for Broken. It is nil for a parameter without one.
func Pattern(definition api.ParameterDefinition) (*regexp.Regexp, error) {
	if definition.Pattern == "" {
		return nil, nil
	}
	pattern, err := regexp.Compile(definition.Pattern)
	if err != nil {
		return nil, err
	}
	pattern.Longest()
	return pattern, nil
}

// Allows reports whether a scalar passes every constraint.
func Allows(definition api.ParameterDefinition, scalar any) bool {
	pattern, err := Pattern(definition)
	return err == nil && Broken(definition, pattern, scalar) == ""
}

// Broken describes the first constraint that a scalar breaks, and is empty if it breaks none.
func Broken(definition api.ParameterDefinition, pattern *regexp.Regexp, scalar any) string {
	text := jsonvalue.Text(scalar)
	if len(definition.Enum) > 0 && !slices.Contains(definition.Enum, text) {
		return "must be one of " + jsonvalue.Text(definition.Enum)
	}
	if pattern != nil && !slices.Equal(pattern.FindStringIndex(text), []int{0, len(text)}) {
		return "must match the pattern " + definition.Pattern
	}
	value, isNumber := Number(scalar)
	if minimum := definition.Minimum; minimum != nil && (!isNumber || value < *minimum) {
		return "must be a number of at least the minimum " + jsonvalue.Text(*minimum)
	}
	if maximum := definition.Maximum; maximum != nil && (!isNumber || value > *maximum) {
		return "must be a number of at most the maximum " + jsonvalue.Text(*maximum)
	}
	return ""
}
