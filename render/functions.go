package render

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/yamlvalue"
)

var sprigFunctions = sync.OnceValue(func() template.FuncMap {
	functions := sprig.TxtFuncMap()
	for name, function := range functions {
		functions[name] = takingAnyInteger(function)
	}
	return functions
})

// library returns every function but those that belong to an execution.
func library() template.FuncMap {
	functions := maps.Clone(sprigFunctions())
	delete(functions, "env")
	delete(functions, "expandenv")
	delete(functions, "getHostByName")
	functions["toYaml"] = toYAML
	functions["fromYaml"] = fromYAML
	functions["required"] = required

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
	for name, override := range e.outside.overrides {
		functions[name] = takingAnyInteger(override)
	}
	for name, function := range functions {
		functions[name] = e.guard.Follow(name, function)
	}
	functions["include"] = e.include
	functions[outputFunc] = e.readOutput
	functions[lookupFunc] = e.lookup
	functions[printFunc] = e.print
	functions[formatFunc] = e.guard.Follow(formatFunc, time.Time.Format)
	return functions
}

func required(message string, value any) (any, error) {
	if text, isString := value.(string); value == nil || isString && text == "" {
		return nil, errors.New(message)
	}
	return value, nil
}

func fromYAML(text string) (any, error) {
	var result any
	for root, err := range yamlvalue.Documents(text) {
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
	if value, err = jsonvalue.Decode(data); err != nil {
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
