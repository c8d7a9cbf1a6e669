package kinds

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// celValue wraps each member in dyn, since CEL takes only literals whose members have one type.
func celValue(value any) string {
	switch value := value.(type) {
	case string:
		return "dyn(" + strconv.Quote(value) + ")"
	case float64:
		return "dyn(" + celDouble(value) + ")"
	case []any:
		return "dyn([" + each(value, ", ", celValue) + "])"
	case map[string]any:
		entry := func(key string) string { return strconv.Quote(key) + ": " + celValue(value[key]) }
		return "dyn({" + each(slices.Sorted(maps.Keys(value)), ", ", entry) + "})"
	}
	return "dyn(" + jsonvalue.Text(value) + ")"
}

func celDouble(number float64) string { return strconv.FormatFloat(number, 'e', -1, 64) }

// celField goes through dyn, since CEL declares no field that lacks a type.
func celField(of, name string) string {
	escaped, _ := apiservercel.Escape(name)
	return "dyn(" + of + ")." + escaped
}

func celHas(of, name string) string { return "has(" + celField(of, name) + ")" }

func celHasAny(of string, names []string) string {
	return each(names, " || ", func(name string) string { return celHas(of, name) })
}

// each prints the items, and joins them.
func each[T any](items []T, separator string, format func(T) string) string {
	printed := make([]string, len(items))
	for i, item := range items {
		printed[i] = format(item)
	}
	return strings.Join(printed, separator)
}
