package engine

import (
	"cmp"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/kinds"
	"github.com/templet-io/templet/resolve"
)

// maxSpellings bounds the search for the names that a spec was applied with. Past it, a switch of names counts as an edit.
const maxSpellings = 256

// hasSpec reports whether a digest is that of an instance's spec, whichever names it then gave its parameters.
func (t *Template) hasSpec(instance *api.TemplateInstance, digest string) bool {
	if isSame := specDigest(instance, instance.Spec.Parameters) == digest; isSame || digest == "" {
		return isSame
	}
	return slices.ContainsFunc(t.spellings(instance.Spec.Parameters), func(parameters []api.Parameter) bool {
		if instance.IsOfServedKind() {
			parameters = slices.SortedStableFunc(slices.Values(parameters), func(a, b api.Parameter) int { return cmp.Compare(fieldOf(a), fieldOf(b)) })
		}
		return specDigest(instance, parameters) == digest
	})
}

// fieldOf names a parameter's field in an object of a kind. Its parameters are decoded in that order.
func fieldOf(parameter api.Parameter) string {
	if parameter.ValueFrom != nil {
		return parameter.Name + kinds.SourceSuffix
	}
	return parameter.Name
}

// spellings returns the parameters as they are, and then under each other choice of their names.
func (t *Template) spellings(parameters []api.Parameter) [][]api.Parameter {
	all := [][]api.Parameter{parameters}
	for i, parameter := range parameters {
		definition := resolve.DefinitionOf(t.Spec.Parameters, parameter.Name)
		if definition == nil {
			continue
		}
		for _, spelling := range slices.Clone(all) {
			for _, name := range definition.Names() {
				if name != parameter.Name && len(all) < maxSpellings {
					other := slices.Clone(spelling)
					other[i].Name = name
					all = append(all, other)
				}
			}
		}
	}
	return all
}

// NeedsFormerName reports whether an instance sets a parameter by that name, or would lose a generated or fixed value
// without it. Those move to the new name when the instance applies it.
func (t *Template) NeedsFormerName(instance *api.TemplateInstance, definition api.ParameterDefinition, name string) bool {
	status := &instance.Status
	switch {
	case slices.ContainsFunc(instance.Spec.Parameters, func(parameter api.Parameter) bool { return parameter.Name == name }):
		return true
	case definition.Generate != nil && resolve.OverrideOf(definition, instance) == nil:
		return slices.Contains(status.Generated, name) && !slices.Contains(status.Generated, definition.Name)
	case !definition.Immutable:
		return false
	}
	applied := AppliedValuesIn(status)
	_, hadDefault := t.defaultIn(applied.Version, api.ParameterDefinition{Name: name})
	return applied.Given[name] != "" || hadDefault
}

// NoteSwitchOfNames has a status take a spec for the applied one, if only the names of its parameters differ.
// It then stays so when the Template forgets the former names.
func (t *Template) NoteSwitchOfNames(instance *api.TemplateInstance, status *api.InstanceStatus) {
	applied, current := AppliedSpecIn(status), SpecOf(instance, t).Instance
	if applied.Instance != current && t.hasSpec(instance, applied.Instance) {
		status.AppliedSpec = AppliedSpec{Instance: current, Template: applied.Template}.String()
	}
	if status.Freeze != nil && t.hasSpec(instance, status.Freeze.IgnoredSpec) {
		status.Freeze = new(*status.Freeze)
		status.Freeze.IgnoredSpec = current
	}
}
