package render

import (
	"math"
	"strconv"
	"text/template"

	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/render/verbatim"
)

// These values have two readings. Whatever takes one picks its reading with a form.
type (
	// boolText is a bool parameter that was written as a string.
	boolText string
	// numberText is a number parameter that was written as a string.
	numberText string
	// decimal is a declared number that is no int64 and has no spelling to keep, or such a result of arithmetic with one.
	decimal string
	// soleMatch is a list of one scalar, which prints and compares as that scalar.
	soleMatch []any
)

func spellsBool(text string) bool {
	_, err := strconv.ParseBool(text)
	return err == nil
}

func spellsNumber(text string) bool {
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

func isScalar(data any) bool {
	switch data.(type) {
	case []any, map[string]any:
		return false
	}
	return true
}

// form gives one reading of a value.
type form func(any) any

func asIs(value any) any { return value }

// asWritten reads a scalar as it was written.
func asWritten(value any) any {
	switch value := value.(type) {
	case boolText:
		return string(value)
	case numberText:
		return string(value)
	case decimal:
		number, _ := jsonvalue.DecodeExact([]byte(value))
		return number
	case verbatim.Empty:
		return ""
	case soleMatch:
		return value[0]
	}
	return value
}

// asValue reads a scalar by its value.
func asValue(value any) any {
	switch value := value.(type) {
	case boolText:
		truth, _ := strconv.ParseBool(string(value))
		return truth
	case numberText:
		return value.number()
	}
	return asWritten(value)
}

// number reads an integer as YAML does in an unquoted slot, where 0644 is octal.
func (text numberText) number() any {
	if integer, err := strconv.ParseInt(string(text), 0, 64); err == nil {
		return integer
	}
	if large, err := strconv.ParseUint(string(text), 0, 64); err == nil {
		return jsonvalue.Number(strconv.FormatUint(large, 10))
	}
	return jsonvalue.Number(string(text))
}

// keepingList is a form that reads a sole match as the list that it is.
func keepingList(scalar form) form {
	return func(value any) any {
		if list, isSoleMatch := value.(soleMatch); isSoleMatch {
			return []any(list)
		}
		return scalar(value)
	}
}

// throughout applies a form at every depth, in a copy.
func throughout(leaf form) form {
	var deep form
	deep = func(value any) any {
		switch value := value.(type) {
		case []any:
			return mapItems(value, deep)
		case [][]any:
			return mapItems(value, deep)
		case map[string]any:
			if value == nil {
				return value
			}
			members := make(map[string]any, len(value))
			for key, member := range value {
				members[key] = deep(member)
			}
			return members
		}
		return leaf(value)
	}
	return deep
}

func mapItems[T any](items []T, change form) []T {
	if items == nil {
		return nil
	}
	changed := make([]T, len(items))
	for i, item := range items {
		changed[i], _ = change(item).(T)
	}
	return changed
}

// These forms leave only plain values, which are all that the guard can see into.
var (
	asText       = throughout(asWritten)
	asData       = throughout(keepingList(asWritten))
	asChartValue = throughout(keepingList(asValue))
)

func isTrue(value any) bool {
	truth, _ := template.IsTrue(asValue(value))
	return truth
}

// tested returns a value that text/template finds true or false as isTrue does.
func tested(value any) any {
	if truth, _ := template.IsTrue(value); truth && !isTrue(value) {
		return asValue(value)
	}
	return value
}
