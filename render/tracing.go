package render

import (
	"reflect"
	"text/template"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/render/guard"
)

// A traced run of a template shadows all that a tenant is free to choose, and nothing else.

const originOfName = "the instance's name"

// admitChoices is a traced run's way in for a parameter.
func (e *execution) admitChoices(parameter Parameter, data any, from guard.Origin) any {
	mayBeTenants := parameter.Untrusted || parameter.Generated
	// A bool is an enum of two.
	if !mayBeTenants || parameter.AnyNamespace || parameter.Type == api.TypeBool {
		return e.guard.Admit(data, false, from)
	}
	admit := func(scalar any, free bool) any { return e.guard.Admit(scalar, free, from) }
	if text, _ := data.(string); parameter.Type == api.TypeNumber && spellsNumber(text) {
		admit(asValue(numberText(text)), !parameter.Enumerated)
	}
	// A parameter with a faulty schema has no value to render.
	schema, _ := jsonvalue.Decode(parameter.Schema)
	return mapChoices(data, schema, parameter.Enumerated, admit)
}

// mapChoices copies data with each key and scalar passed through admit. One is free unless the Template has spelled it out.
func mapChoices(data, schema any, enumerated bool, admit func(scalar any, free bool) any) any {
	keywords, _ := schema.(map[string]any)
	if fallback, has := keywords["default"]; keywords["enum"] != nil || has && reflect.DeepEqual(fallback, data) {
		return admit(data, false)
	}
	switch data := data.(type) {
	case []any:
		return mapItems(data, func(item any) any { return mapChoices(item, keywords["items"], enumerated, admit) })
	case map[string]any:
		properties, _ := keywords["properties"].(map[string]any)
		members := make(map[string]any, len(data))
		for key, member := range data {
			property, named := properties[key]
			if !named {
				property = keywords["additionalProperties"]
			}
			members[admit(key, !named).(string)] = mapChoices(member, property, enumerated, admit)
		}
		return members
	}
	return admit(data, !enumerated)
}

// admitNames shadows the instance's name, and the keys of its labels and annotations. They cannot harm YAML, so only a traced run does.
func (e *execution) admitNames(instance map[string]any) {
	instance["name"] = e.guard.Admit(instance["name"], true, guard.Origin{Name: originOfName})
	for _, field := range []string{"labels", "annotations"} {
		entries := map[string]any{}
		for key, text := range instance[field].(map[string]any) {
			entries[e.guard.Admit(key, true, guard.Origin{Name: "a key of the instance's " + field}).(string)] = text
		}
		instance[field] = entries
	}
}

// traceNumbers follows a value into the numbers that are made from it.
func (e *execution) traceNumbers(functions template.FuncMap) {
	// The run that is traced has passed, so each argument of len has a length.
	functions["len"] = templateFunction(func(given ...any) (any, error) { return reflect.ValueOf(given[0]).Len(), nil })
	for name, function := range functions {
		if inner, wrapped := function.(templateFunction); wrapped {
			functions[name] = func(given ...any) (any, error) {
				result, err := inner(given...)
				if err == nil && isScalar(result) {
					e.guard.Spread(asText(given).([]any), asWritten(result))
				}
				return result, err
			}
		}
	}
	functions[rangeFunc] = func(over any) any {
		over = keepingList(asValue)(over)
		if _, origin := e.guard.Shadow(asText(over)); origin >= 0 {
			e.guard.Distrust(positionsIn(over), origin)
		}
		return over
	}
}

// positionsIn returns the numbers that range counts through.
func positionsIn(over any) []int {
	var count int
	if value := reflect.ValueOf(over); value.CanInt() {
		count = int(value.Int())
	} else if value.Kind() == reflect.Slice {
		count = value.Len()
	}
	positions := make([]int, max(count, 0))
	for i := range positions {
		positions[i] = i
	}
	return positions
}
