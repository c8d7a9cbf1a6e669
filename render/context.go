package render

import (
	"fmt"
	"maps"
	"slices"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/chartsafe"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/render/guard"
	"github.com/templet-io/templet/render/verbatim"
)

// Context returns a fresh copy of .parameters and .instance, as plain JSON values.
func (in Input) Context() map[string]any {
	return in.context(
		func(parameter Parameter) any { return jsonvalue.Map(parameter.Data, asIs) },
		func(text string, _ guard.Origin) any { return text },
	)
}

func (in Input) context(parameter func(Parameter) any, entry func(text string, from guard.Origin) any) map[string]any {
	parameters := make(map[string]any, len(in.Parameters))
	for _, given := range in.Parameters {
		if given.isUnsetString() {
			// It is no value to keep, so a slot of its own stays empty and YAML reads a null.
			parameters[given.Name] = ""
		} else {
			parameters[given.Name] = parameter(given)
		}
	}
	metadata := func(noun string, entries map[string]string) map[string]any {
		admitted := make(map[string]any, len(entries))
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			text := entries[key]
			admitted[key] = entry(text, guard.Origin{Name: fmt.Sprintf("instance %s %q", noun, key), UnsafeInChart: chartsafe.Unsafe(text)})
		}
		return admitted
	}
	return map[string]any{"parameters": parameters, "instance": map[string]any{
		"name":        in.Instance.Name,
		"namespace":   in.Instance.Namespace,
		"labels":      metadata("label", in.Instance.Labels),
		"annotations": metadata("annotation", in.Instance.Annotations),
	}}
}

func (p Parameter) isUnsetString() bool {
	return p.Type == api.TypeString && p.Data == nil && !p.Untrusted
}

// context copies the input for a template, which may change it.
func (e *execution) context() map[string]any {
	context := e.input.context(e.admitParameter, func(text string, from guard.Origin) any { return e.admit(text, from) })
	if e.guard.Traces() {
		e.admitNames(context["instance"].(map[string]any))
	}
	return context
}

// admit lets in data that is not trusted, and has no declared type.
func (e *execution) admit(data any, from guard.Origin) any {
	return e.values.MarkAll(e.guard.Admit(data, true, from), verbatim.Untyped)
}

// admitParameter is the one place that decides what a parameter's type means to a template.
func (e *execution) admitParameter(parameter Parameter) any {
	data := parameter.Data
	if _, isFraction := data.(float64); isFraction && parameter.Type == api.TypeString {
		data = jsonvalue.Text(data)
	}
	if from := (guard.Origin{Name: fmt.Sprintf("parameter %q", parameter.Name)}); e.guard.Traces() {
		data = e.admitChoices(parameter, data, from)
	} else {
		data = e.guard.Admit(data, parameter.Untrusted, from)
	}
	// An unset parameter is "", and so is neither a bool nor a number.
	text, isText := data.(string)
	switch {
	case isText && parameter.Type == api.TypeString:
		return e.values.MarkString(text)
	case parameter.Type == api.TypeBool && spellsBool(text):
		return boolText(text)
	case parameter.Type == api.TypeNumber && spellsNumber(text):
		return numberText(text)
	case parameter.Type == api.TypeNumber:
		return asDeclaredNumber(data)
	}
	data = e.values.MarkAll(data, verbatim.Untyped)
	if list, _ := data.([]any); parameter.SoleMatch && len(list) == 1 && isScalar(list[0]) {
		return soleMatch(list)
	}
	// A parameter with a faulty schema has no value to render.
	schema, _ := jsonvalue.Decode(parameter.Schema)
	return e.markDeclared(data, schema)
}

// markDeclared treats what a schema declares a string or a number like a parameter of that type. It changes data in place.
func (e *execution) markDeclared(data, schema any) any {
	keywords, declared := schema.(map[string]any)
	if !declared {
		return data
	}
	switch data := data.(type) {
	case string:
		if keywords["type"] == "string" {
			return e.values.MarkString(data)
		}
	case float64:
		if keywords["type"] == "number" {
			return asDeclaredNumber(data)
		}
	case []any:
		for i, item := range data {
			data[i] = e.markDeclared(item, keywords["items"])
		}
	case map[string]any:
		properties, _ := keywords["properties"].(map[string]any)
		for key, member := range data {
			property, named := properties[key]
			if !named {
				property = keywords["additionalProperties"]
			}
			data[key] = e.markDeclared(member, property)
		}
	}
	return data
}
