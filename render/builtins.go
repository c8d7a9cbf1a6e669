package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"strconv"
	"text/template"
)

// choosers test, compare or pick values, and make no string. They take the place of
// text/template's and Sprig's, which know only one reading of a value.
var choosers = template.FuncMap{
	"not": func(value any) bool { return !isTrue(value) },
	"eq":  equalsAny,
	"ne": func(a, b any) (bool, error) {
		same, err := equal(a, b)
		return !same, err
	},
	"lt":       ordered(func(order int) bool { return order < 0 }),
	"le":       ordered(func(order int) bool { return order <= 0 }),
	"gt":       ordered(func(order int) bool { return order > 0 }),
	"ge":       ordered(func(order int) bool { return order >= 0 }),
	"index":    index,
	"default":  orDefault,
	"coalesce": coalesce,
	"required": required,
	testFunc:   tested,
	rangeFunc:  keepingList(asValue),
}

func equalsAny(a any, others ...any) (bool, error) {
	if len(others) == 0 {
		return false, errors.New("missing argument for comparison")
	}
	for _, b := range others {
		if same, err := equal(a, b); same || err != nil {
			return same, err
		}
	}
	return false, nil
}

func equal(a, b any) (bool, error) {
	x, y := reflect.ValueOf(asValue(a)), reflect.ValueOf(asValue(b))
	switch {
	case isNil(x) || isNil(y):
		return isNil(x) == isNil(y), nil
	case !x.Comparable() || !y.Comparable():
		return false, incomparable(a, b)
	case x.Kind() == reflect.Bool || y.Kind() == reflect.Bool:
		first, firstErr := strconv.ParseBool(printed(asValue(a)))
		second, secondErr := strconv.ParseBool(printed(asValue(b)))
		return firstErr == nil && secondErr == nil && first == second, nil
	}
	if order, areNumbers := compareNumbers(a, b); areNumbers {
		return order == 0, nil
	}
	return x.Equal(y), nil
}

func isNil(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Map, reflect.Slice, reflect.Pointer:
		return value.IsNil()
	}
	return !value.IsValid()
}

func ordered(holds func(order int) bool) func(a, b any) (bool, error) {
	return func(a, b any) (bool, error) {
		if order, areNumbers := compareNumbers(a, b); areNumbers {
			return holds(order), nil
		}
		first, firstIsText := asWritten(a).(string)
		second, secondIsText := asWritten(b).(string)
		if !firstIsText || !secondIsText {
			return false, incomparable(a, b)
		}
		return holds(cmp.Compare(first, second)), nil
	}
}

func incomparable(a, b any) error {
	return fmt.Errorf("incompatible types for comparison: %T and %T", asWritten(a), asWritten(b))
}

// compareNumbers compares a number with another, or with a string that spells one.
func compareNumbers(a, b any) (order int, areNumbers bool) {
	a, b = asValue(a), asValue(b)
	_, firstIsText := a.(string)
	_, secondIsText := b.(string)
	if firstIsText && secondIsText {
		return 0, false
	}
	if x, y := reflect.ValueOf(a), reflect.ValueOf(b); x.CanInt() && y.CanInt() {
		return cmp.Compare(x.Int(), y.Int()), true
	}
	x, y := exactNumber(a), exactNumber(b)
	if x == nil || y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

// exactNumber is nil for what is no number.
func exactNumber(value any) *big.Rat {
	if text, isText := value.(string); isText && spellsNumber(text) {
		value = asValue(numberText(text))
	}
	switch number := reflect.ValueOf(value); {
	case number.CanInt():
		return new(big.Rat).SetInt64(number.Int())
	case number.CanUint():
		return new(big.Rat).SetUint64(number.Uint())
	case number.CanFloat():
		return new(big.Rat).SetFloat64(number.Float())
	}
	digits, _ := value.(json.Number)
	number, _ := new(big.Rat).SetString(string(digits))
	return number
}

// index reads a key as it was written, and a position by its value.
func index(item any, keys ...any) (any, error) {
	if item == nil {
		return nil, errors.New("index of untyped nil")
	}
	for _, key := range keys {
		switch container := reflect.ValueOf(item); container.Kind() {
		case reflect.Invalid:
			return nil, errors.New("index of nil pointer")
		case reflect.Map:
			name, err := convert(key, container.Type().Key())
			if err != nil {
				return nil, err
			}
			member := container.MapIndex(reflect.ValueOf(name))
			if !member.IsValid() {
				member = reflect.Zero(container.Type().Elem())
			}
			item = member.Interface()
		case reflect.Slice, reflect.Array, reflect.String:
			converted, err := convert(key, reflect.TypeFor[int]())
			if err != nil {
				return nil, err
			}
			position := converted.(int)
			if position < 0 || position >= container.Len() {
				return nil, fmt.Errorf("index out of range: %d", position)
			}
			item = container.Index(position).Interface()
		default:
			return nil, fmt.Errorf("can't index item of type %s", container.Type())
		}
	}
	return item, nil
}

// isSet is true for the strings "false" and "0", so that no default overrules what an instance has asked for.
func isSet(value any) bool {
	set, _ := template.IsTrue(asWritten(value))
	return set
}

func orDefault(fallback any, given ...any) any {
	// An empty string parameter stays one, rather than become the template's own "".
	if len(given) > 0 && (isSet(given[0]) || fallback == "" && asWritten(given[0]) == "") {
		return given[0]
	}
	return fallback
}

func coalesce(values ...any) any {
	for _, value := range values {
		if isSet(value) {
			return value
		}
	}
	return nil
}

func required(message, value any) (any, error) {
	if written := asWritten(value); written == nil || written == "" {
		return nil, errors.New(printed(asText(message)))
	}
	return value, nil
}
