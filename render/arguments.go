package render

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
)

// formOf says how a function reads the argument at a place, where its signature takes any value.
func (in Input) formOf(function string, place, count int) form {
	if rest, isMust := strings.CutPrefix(function, "must"); isMust {
		function = strings.ToLower(rest[:1]) + rest[1:]
	}
	when := func(condition bool, then, otherwise form) form {
		if condition {
			return then
		}
		return otherwise
	}
	switch function {
	case "list", "tuple", "set", "append", "push", "prepend", "concat", "first", "last", "rest", "initial", "reverse", "chunk", "compact",
		"deepCopy", "ternary", "include":
		// These hand their arguments on.
		return asIs
	case "dict":
		return when(place%2 == 0, asText, asIs)
	case "dig":
		return when(place < count-2, asText, asIs)
	case "slice":
		return when(place == 0, keepingList(asIs), asValue)
	case "addf", "add1f", "subf", "mulf", "divf", "maxf", "minf",
		"ceil", "floor", "round", "int", "int64", "float64", "empty", "all", "any":
		return asValue
	case "kindOf", "kindIs", "typeOf", "typeIs", "typeIsLike":
		return keepingList(asWritten)
	case "join", "toStrings", "sortAlpha", "uniq", "deepEqual":
		return asData
	case "has":
		return when(place == 1, asData, asText)
	case "without":
		return when(place == 0, asData, asText)
	case "toYaml", "toJson", "toPrettyJson", "toRawJson":
		// A chart cannot know that "false" was declared a bool. An object's field may need the string.
		return when(in.Chart != nil, asChartValue, asData)
	}
	if operations[function] != nil {
		return asOperand
	}
	return asText
}

// arguments converts what a template has given into what a function asks for.
func (in Input) arguments(function string, signature reflect.Type, given []any) ([]any, error) {
	if fixed := signature.NumIn() - 1; signature.IsVariadic() && len(given) < fixed {
		return nil, fmt.Errorf("wrong number of args: want at least %d got %d", fixed, len(given))
	} else if !signature.IsVariadic() && len(given) != signature.NumIn() {
		return nil, fmt.Errorf("wrong number of args: want %d got %d", signature.NumIn(), len(given))
	}
	if function == "printf" {
		given = forVerbs(given)
	}
	args := make([]any, len(given))
	for i, arg := range given {
		var err error
		if asked := parameterType(signature, i); asked.Kind() == reflect.Interface {
			args[i] = in.formOf(function, i, len(given))(arg)
		} else if args[i], err = convert(arg, asked); err != nil {
			return nil, err
		}
	}
	return args, nil
}

func parameterType(signature reflect.Type, place int) reflect.Type {
	if last := signature.NumIn() - 1; signature.IsVariadic() && place >= last {
		return signature.In(last).Elem()
	}
	return signature.In(place)
}

// convert fails in text/template's own words, by which a dry run knows a missing key. They quote no value, since it may be from a Secret.
func convert(arg any, asked reflect.Type) (any, error) {
	converted := arg
	switch kind := asked.Kind(); {
	case arg == nil && (kind == reflect.Map || kind == reflect.Slice):
		return reflect.Zero(asked).Interface(), nil
	case arg == nil:
		return nil, fmt.Errorf("invalid value; expected %s", asked)
	case kind == reflect.Slice:
		converted = asData(arg)
	case kind == reflect.String:
		if converted = asWritten(arg); isBoolOrNumber(converted) {
			converted = printed(converted)
		}
	case kind == reflect.Bool:
		if converted = asValue(arg); isBoolOrNumber(converted) || converted == "" {
			converted = isTrue(converted)
		}
	case kind == reflect.Int || kind == reflect.Uint32 || kind == reflect.Float64:
		if converted = asValue(arg); isWhole(converted) || kind == reflect.Float64 && reflect.ValueOf(converted).CanFloat() {
			converted = reflect.ValueOf(converted).Convert(asked).Interface()
		}
	}
	if given := reflect.TypeOf(converted); given == nil || !given.AssignableTo(asked) {
		return nil, fmt.Errorf("wrong type for value; expected %s; got %T", asked, asData(arg))
	}
	return converted, nil
}

func isBoolOrNumber(value any) bool {
	switch value.(type) {
	case bool, int, int64, float64, json.Number:
		return true
	}
	return false
}

// isWhole also takes a literal such as 1e3, which arrives as a float.
func isWhole(value any) bool {
	if number, isFloat := value.(float64); isFloat {
		return number == math.Trunc(number) && math.Abs(number) < math.MaxInt64
	}
	return reflect.ValueOf(value).CanInt()
}

// call takes arguments that fit the function.
func call(function reflect.Value, args []any) (any, error) {
	values := make([]reflect.Value, len(args))
	for i, arg := range args {
		if values[i] = reflect.ValueOf(arg); arg == nil {
			values[i] = reflect.Zero(parameterType(function.Type(), i))
		}
	}
	results := function.Call(values)
	if len(results) == 2 && !results[1].IsNil() {
		return nil, results[1].Interface().(error)
	}
	return results[0].Interface(), nil
}
