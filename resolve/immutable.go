package resolve

import (
	"reflect"

	"github.com/templet-io/templet/api"
)

// FixedValues knows what an instance's immutable parameters are fixed at.
type FixedValues interface {
	// Keep returns the value to go on with, which is the one given unless a default has changed.
	Keep(definition api.ParameterDefinition, value Value) (Value, *Problem)
}

func (r *resolver) keepFixed(definition api.ParameterDefinition, value *Value) *Problem {
	kept, problem := r.Fixed.Keep(definition, *value)
	if problem != nil || reflect.DeepEqual(kept, *value) {
		return problem
	}
	// A parameter that had no default is unset, which breaks no constraint.
	if *value = kept; kept.Data == nil || kept.Data == "" {
		return nil
	}
	if value.Data, problem = conform(definition, kept.Data, false); problem != nil {
		// The cause would quote the default, which a reader of the instance may have no right to see.
		return problemf(definition.Name, api.ReasonInvalidParameter,
			"is immutable, and the Template no longer accepts the default that it was fixed at: the Template must accept that again, or drop immutable")
	}
	return nil
}
