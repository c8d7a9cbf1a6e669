package verdict

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// field is nil for what is missing. Like the readers below, it takes a value of another type for a missing one.
func field(content map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	return value
}

func text(content map[string]any, path ...string) string {
	value, _ := field(content, path...).(string)
	return value
}

func number(content map[string]any, path ...string) int64 {
	value, _ := field(content, path...).(int64)
	return value
}

// items returns the objects in a list.
func items(content map[string]any, path ...string) (objects []map[string]any) {
	list, _ := field(content, path...).([]any)
	for _, item := range list {
		if one, isObject := item.(map[string]any); isObject {
			objects = append(objects, one)
		}
	}
	return objects
}

// isBlank reports whether a value holds nothing but nulls, and lists and objects without content.
func isBlank(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		for _, member := range value {
			if !isBlank(member) {
				return false
			}
		}
		return true
	}
	return value == nil
}

// withoutNulls copies only the parts of a value that hold a null.
func withoutNulls(value any) (_ any, changed bool) {
	switch original := value.(type) {
	case map[string]any:
		result := original
		for key, member := range original {
			clean, differs := withoutNulls(member)
			if differs && !changed {
				result, changed = maps.Clone(original), true
			}
			if member == nil {
				delete(result, key)
			} else if differs {
				result[key] = clean
			}
		}
		return result, changed
	case []any:
		result := original
		for i, item := range original {
			clean, differs := withoutNulls(item)
			if differs && !changed {
				result, changed = slices.Clone(original), true
			}
			if differs {
				result[i] = clean
			}
		}
		if changed {
			result = slices.DeleteFunc(result, func(item any) bool { return item == nil })
		}
		return result, changed
	}
	return value, value == nil
}
