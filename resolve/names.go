package resolve

import (
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
)

// OverrideOf returns what an instance sets a parameter to, by its name or a former one, or nil.
func OverrideOf(definition api.ParameterDefinition, instance *api.TemplateInstance) *api.Parameter {
	if overrides := overridesOf(definition, instance); len(overrides) > 0 {
		return overrides[0]
	}
	return nil
}

// DefinitionOf returns the parameter that has or had a name, or nil.
func DefinitionOf(definitions []api.ParameterDefinition, name string) *api.ParameterDefinition {
	for i := range definitions {
		if isCalled(&definitions[i], name) {
			return &definitions[i]
		}
	}
	return nil
}

// Stored returns what is kept for a parameter under its name, or else under a former one.
func Stored[T any](byName map[string]T, definition api.ParameterDefinition) (stored T, found bool) {
	for _, name := range definition.Names() {
		if stored, found = byName[name]; found {
			break
		}
	}
	return stored, found
}

func isCalled(definition *api.ParameterDefinition, name string) bool {
	return definition.Name == name || slices.Contains(definition.FormerNames, name)
}

func overridesOf(definition api.ParameterDefinition, instance *api.TemplateInstance) (overrides []*api.Parameter) {
	for i := range instance.Spec.Parameters {
		if override := &instance.Spec.Parameters[i]; isCalled(&definition, override.Name) {
			overrides = append(overrides, override)
		}
	}
	return overrides
}

// checkSetOnce also finds a name that comes twice, as when an object of a kind has both NAME and NAMEFrom.
func checkSetOnce(definition api.ParameterDefinition, overrides []*api.Parameter) *Problem {
	if len(overrides) < 2 {
		return nil
	}
	var ways []string
	for _, override := range overrides {
		if override.ValueFrom != nil {
			ways = append(ways, "a source for "+override.Name)
		} else {
			ways = append(ways, "a value for "+override.Name)
		}
	}
	return problemf(definition.Name, api.ReasonInvalidParameter, "is set more than once, by %s: keep only one", strings.Join(ways, " and "))
}

// nameClashes finds each former name that does not stand for one parameter alone.
func nameClashes(definitions []api.ParameterDefinition) (problems Problems) {
	owners := map[string]string{}
	for _, definition := range definitions {
		owners[definition.Name] = definition.Name
	}
	for _, definition := range definitions {
		for _, former := range definition.FormerNames {
			if owner, taken := owners[former]; taken {
				problems = append(problems, *problemf(definition.Name, api.ReasonInvalidParameter,
					"has the former name %q, which already names parameter %q: remove it from formerNames", former, owner))
			} else {
				owners[former] = definition.Name
			}
		}
	}
	return problems
}
