package render

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"go.yaml.in/yaml/v3"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/yamlvalue"
	"github.com/templet-io/templet/render/guard"
	"github.com/templet-io/templet/render/random"
	"github.com/templet-io/templet/render/verbatim"
)

var sprigFunctions = sync.OnceValue(sprig.TxtFuncMap)

// library returns every function but those that belong to an execution.
func library() template.FuncMap {
	functions := maps.Clone(sprigFunctions())
	delete(functions, "env")
	delete(functions, "expandenv")
	delete(functions, "getHostByName")
	functions["toYaml"] = toYAML
	functions["fromYaml"] = fromYAML
	functions["required"] = required
	functions["dict"] = dict
	functions["mustFromJson"] = fromJSON
	functions["fromJson"] = func(text string) any {
		value, _ := fromJSON(text)
		return value
	}
	for _, name := range []string{"toJson", "toPrettyJson", "toRawJson"} {
		encode := functions[name].(func(any) string)
		functions[name] = func(value any) string { return escapedForYAML(encode(value)) }
	}
	for _, name := range []string{"mustToJson", "mustToPrettyJson", "mustToRawJson"} {
		encode := functions[name].(func(any) (string, error))
		functions[name] = func(value any) (string, error) {
			text, err := encode(value)
			return escapedForYAML(text), err
		}
	}

	// These builtins make strings, so the guard has to see them too.
	functions["print"] = fmt.Sprint
	functions["printf"] = fmt.Sprintf
	functions["println"] = fmt.Sprintln
	functions["html"] = template.HTMLEscaper
	functions["js"] = template.JSEscaper
	functions["urlquery"] = template.URLQueryEscaper
	return functions
}

func (e *execution) functions() template.FuncMap {
	functions := library()
	maps.Copy(functions, e.outside.overrides)
	functions[formatFunc] = time.Time.Format
	for name, function := range functions {
		functions[name] = e.followed(name, function)
	}
	for name := range operations {
		functions[name] = e.calculating(name, sprigFunctions()[name])
	}
	parseWhole := functions["fromYaml"].(templateFunction)
	functions["fromYaml"] = func(text any) (any, error) { return e.fromYAML(text, parseWhole) }
	maps.Copy(functions, choosers)
	for name, function := range (template.FuncMap{"include": e.include, outputFunc: e.readOutput, lookupFunc: e.lookup}) {
		functions[name] = e.converting(name, function)
	}
	if e.guard.Traces() {
		e.traceNumbers(functions)
	}
	functions[printFunc] = e.print
	return functions
}

// templateFunction takes any arguments, since text/template would convert none.
type templateFunction func(given ...any) (any, error)

// converting lets a function take a value in whichever reading it asks for.
func (e *execution) converting(name string, function any) templateFunction {
	return func(given ...any) (any, error) {
		args, err := e.input.arguments(name, reflect.TypeOf(function), given)
		if err != nil {
			return nil, err
		}
		return call(reflect.ValueOf(function), args)
	}
}

// followed is converting for a function whose result may hold its arguments, as untrusted strings or as values to keep.
func (e *execution) followed(name string, function any) templateFunction {
	// A template calls few of the functions, so each is wrapped at its first call.
	var guarded reflect.Value
	return func(given ...any) (any, error) {
		if !guarded.IsValid() {
			guarded = reflect.ValueOf(e.guard.Follow(name, function))
		}
		args, err := e.input.arguments(name, guarded.Type(), given)
		if err != nil {
			return nil, err
		}
		result, err := call(guarded, args)
		if err != nil || guard.HandsOn(name, function) {
			return result, err
		}
		made := verbatim.Call{Name: name, Args: args, Result: result}
		for i, arg := range given {
			if _, isEmpty := arg.(verbatim.Empty); isEmpty && args[i] == "" {
				made.Args[i] = arg
			}
		}
		if !random.Draws(name) {
			made.Again = func(models []any) (result any) {
				defer func() { _ = recover() }()
				result, _ = call(guarded, models)
				return result
			}
		}
		return e.values.Follow(made), nil
	}
}

// fromYAML reads text that the template has put together as a render is read, so that its values stay as they are.
func (e *execution) fromYAML(given any, parseWhole templateFunction) (any, error) {
	text, _ := given.(string)
	model, composed := e.values.Composed(text)
	if !composed {
		return parseWhole(given)
	}
	_, origin := e.guard.Shadow(text)
	shadow, _ := e.guard.ShadowOf(model)
	settled, shadow := e.values.Settle(model, shadow)
	if origin >= 0 && !e.guard.Traces() && guard.Reshaped(settled, shadow, true) != 0 {
		return nil, errors.New(e.guard.Origin(origin).Name + guard.MustStayData)
	}
	parsed, err := oneDocument(e.values.Documents(settled))
	if origin >= 0 && e.guard.Traces() {
		// Without a shadow, all of it differs.
		parsedShadow, _ := oneDocument(e.values.ShadowDocuments(shadow))
		parsed = e.guard.DistrustDiffering(parsed, parsedShadow, origin)
	} else if origin >= 0 {
		parsed = e.guard.Distrust(parsed, origin)
	}
	return e.values.MarkAll(parsed, verbatim.Untyped), err
}

// dict refuses a key that Sprig would print, since the guard could not follow the strings in it.
func dict(pairs ...any) (map[string]any, error) {
	for i := 0; i < len(pairs); i += 2 {
		if kind := reflect.ValueOf(pairs[i]).Kind(); kind == reflect.Map || kind == reflect.Slice || kind == reflect.Struct {
			return nil, fmt.Errorf("a key must be a scalar, and not a %s: write it with toString", kind)
		}
	}
	return sprigFunctions()["dict"].(func(...any) map[string]any)(pairs...), nil
}

func fromJSON(text string) (any, error) { return jsonvalue.DecodeExact([]byte(text)) }

// alteredByYAML finds the characters that JSON leaves as they are, and YAML folds or refuses.
var alteredByYAML = regexp.MustCompile(`[\x{7F}-\x{9F}\x{FEFF}\x{FFFE}\x{FFFF}]`)

func escapedForYAML(json string) string {
	return alteredByYAML.ReplaceAllStringFunc(json, func(character string) string { return fmt.Sprintf(`\u%04x`, []rune(character)[0]) })
}

func fromYAML(text string) (any, error) { return oneDocument(yamlvalue.Documents(text)) }

func oneDocument(documents iter.Seq2[*yaml.Node, error]) (any, error) {
	var result any
	for root, err := range documents {
		if err != nil {
			return nil, err
		}
		value, err := yamlvalue.Value(root, yamlvalue.UniqueKeys)
		switch {
		case err != nil:
			return nil, err
		case value != nil && result != nil:
			return nil, errors.New("the text holds more than one YAML document")
		case value != nil:
			result = value
		}
	}
	if result == nil {
		return map[string]any{}, nil
	}
	return result, nil
}

func toYAML(value any) (string, error) {
	// JSON first, so that structs and typed slices come out as they do in toJson.
	data, err := jsonvalue.Encode(value)
	if err != nil {
		return "", err
	}
	if value, err = jsonvalue.DecodeExact(data); err != nil {
		return "", err
	}
	text, err := yamlvalue.Marshal(value)
	trimmed := strings.TrimSuffix(text, "\n")
	// The last line break stays when it belongs to a block scalar.
	if strings.Contains(text, "|\n") {
		if back, _ := fromYAML(trimmed); !reflect.DeepEqual(back, value) {
			return text, err
		}
	}
	return trimmed, err
}
