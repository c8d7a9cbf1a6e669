package verbatim

import (
	"slices"
	"strings"

	"github.com/templet-io/templet/render/guard"
)

// Call is a call of a template function that has succeeded.
type Call struct {
	Name   string
	Args   []any
	Result any
	// Again calls the function with other arguments, and gives nil if that fails. It is nil where a second call would be recorded.
	Again func(args []any) any
}

// Follow returns the result of a function that makes strings, with the values that it holds.
func (t *Tracker) Follow(c Call) any {
	switch c.Name {
	case "quote", "js", "toYaml", "toJson", "toPrettyJson", "toRawJson", "mustToJson", "mustToPrettyJson", "mustToRawJson":
		// These write escapes, which YAML is meant to read.
		return c.Result
	case "fromYaml", "fromJson", "mustFromJson", "urlParse":
		return t.MarkAll(c.Result, Untyped)
	case "indent", "nindent":
		return t.followIndent(c)
	case "split", "splitn", "splitList", "regexSplit", "mustRegexSplit", "regexFindAll", "mustRegexFindAll":
	default:
		if _, isString := c.Result.(string); !isString {
			return c.Result
		}
	}
	if model, found := t.modelOfUnchanged(c); found {
		return t.withModel(c.Result.(string), model)
	}
	if models, holdValue := t.modelsOf(c.Args); holdValue && c.Again != nil {
		if modelled, ok := t.align(c.Result, c.Again(models)); ok {
			return modelled
		}
		// An empty value at the end of a text keeps trim from the blanks before it.
		if modelled, ok := t.align(c.Result, c.Again(t.withoutEmptyValues(models))); ok {
			return modelled
		}
	}
	return t.followSubject(c)
}

// modelOfUnchanged serves a call that has left its subject as it was, as most of trim and trunc do. It needs no second call.
func (t *Tracker) modelOfUnchanged(c Call) (model string, found bool) {
	subject, _ := c.subject().(string)
	if result, _ := c.Result.(string); result == "" || result != subject {
		return "", false
	}
	return t.models.find(subject)
}

// modelsOf returns the arguments with their models.
func (t *Tracker) modelsOf(args []any) (models []any, holdValue bool) {
	models = make([]any, len(args))
	for i, arg := range args {
		model, holds := t.Model(arg)
		models[i], holdValue = model, holdValue || holds
	}
	return models, holdValue
}

func (t *Tracker) withoutEmptyValues(models []any) []any {
	return guard.MapStrings(models, func(model string, _ bool) string {
		return t.rewrite(model, func(v value, _ slot) string {
			if v.text == "" {
				return ""
			}
			return t.placeholder(v)
		})
	}).([]any)
}

// rewrite is replace for a model and its shadow together.
func (t *Tracker) rewrite(model string, fill func(value, slot) string) string {
	if !t.holdsValue(model) {
		return model
	}
	shadow, origin := t.guard.ShadowOf(model)
	return t.guard.Remember(t.replace(model, fill), t.replace(shadow, fill), origin)
}

// align serves a function that only moves values about, and so has done the same with their placeholders.
func (t *Tracker) align(result, ofModels any) (modelled any, ok bool) {
	switch model := ofModels.(type) {
	case string:
		text := result.(string)
		if text == "" || !t.holdsValue(model) || !t.standsFor(model, text) {
			return nil, false
		}
		return t.withModel(text, model), true
	case []string:
		pieces := result.([]string)
		if len(pieces) != len(model) || !slices.ContainsFunc(model, t.holdsValue) {
			return nil, false
		}
		modelled := make([]string, len(pieces))
		for i, piece := range pieces {
			if !t.standsFor(model[i], piece) {
				return nil, false
			}
			modelled[i] = t.withModel(piece, model[i])
		}
		return modelled, true
	}
	return nil, false
}

// followSubject serves a function that changes a value, such as upper: the result is a value of the same kind.
func (t *Tracker) followSubject(c Call) any {
	subject := c.subject()
	text, _ := subject.(string)
	result, isString := c.Result.(string)
	modelled, holdsValue := t.Model(subject)
	model, _ := modelled.(string)
	kind, isValue := t.kindOf(model)
	switch {
	case c.Name == "b64dec" || c.Name == "b32dec":
		// The subject had no backslash to show, and the result may have one.
	case !holdsValue:
		return t.followEscapes(c)
	case !isValue, strings.Contains(strings.ToLower(c.Name), "replace") && addsSyntax(text, result):
		return t.followEscapes(c)
	}
	if isString && kind == String {
		return t.MarkString(result)
	}
	return t.MarkAll(c.Result, kind)
}

// subject is the argument that a function works on.
func (c Call) subject() any {
	switch {
	case len(c.Args) == 0, c.Name == "printf" && c.Args[0] != "%s":
		return nil
	case len(c.Args) > 1 && strings.Contains(strings.ToLower(c.Name), "regex"):
		return c.Args[1]
	}
	return c.Args[len(c.Args)-1]
}

// kindOf reports whether a model is of one value, or of values joined by text that means nothing to YAML.
func (t *Tracker) kindOf(model string) (kind Kind, isValue bool) {
	joints := t.replace(model, func(v value, _ slot) string {
		if v.kind == String {
			kind = String
		}
		return "x"
	})
	return kind, guard.IsPlain(joints)
}

// addsSyntax reports whether the template has escaped a value itself, or broken it into lines of YAML.
func addsSyntax(before, after string) bool {
	for _, syntax := range []string{`\`, `"`, `'`, "\n"} {
		if strings.Count(after, syntax) > strings.Count(before, syntax) {
			return true
		}
	}
	return false
}

// followIndent notes the spaces with each value, where they belong to the text around it.
func (t *Tracker) followIndent(c Call) any {
	models, holdValue := t.modelsOf(c.Args)
	if !holdValue {
		return c.Result
	}
	model, _ := c.Again(models).(string)
	return t.withModel(c.Result.(string), t.rewrite(model, func(v value, _ slot) string {
		if strings.Contains(v.text, "\n") {
			v.indent += c.Args[0].(int)
		}
		return t.placeholder(v)
	}))
}

// Composed returns the model of text that the template has put together around values. There is none for a value on its own.
func (t *Tracker) Composed(text string) (model string, found bool) {
	if shadow, origin := t.guard.ShadowOf(text); origin >= 0 && guard.IsToken(strings.TrimSpace(shadow)) {
		return "", false
	}
	model, found = t.models.find(text)
	return model, found && strings.TrimSpace(t.replace(model, func(value, slot) string { return "" })) != ""
}
