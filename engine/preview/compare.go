package preview

import (
	"reflect"
	"strings"
)

// comparison finds the fields in which an object changes.
type comparison struct {
	// redact keeps a key that was made from an instance's value out of a path.
	redact func(string) string
	// cachedAs is set when the old object has hashes in place of some values.
	cachedAs func(value any) string

	paths []string
}

// value takes nil for an absent side. A list whose length changes counts as a whole.
func (c *comparison) value(path string, before, after any) {
	beforeMembers, wasMap := before.(map[string]any)
	afterMembers, isMap := after.(map[string]any)
	beforeItems, wasList := before.([]any)
	afterItems, isList := after.([]any)
	switch {
	case wasMap && isMap:
		c.members(path, beforeMembers, afterMembers)
	case wasList && isList && len(beforeItems) == len(afterItems):
		for i := range afterItems {
			c.value(path+"[*]", beforeItems[i], afterItems[i])
		}
	case !reflect.DeepEqual(before, after):
		c.paths = append(c.paths, path)
	}
}

// members also puts back in the old object the values that it has only the hashes of, where they stay.
func (c *comparison) members(path string, before, after map[string]any) {
	below := func(key string) string {
		return strings.TrimPrefix(path+"."+strings.ReplaceAll(c.redact(key), ".", `\.`), ".")
	}
	for key, value := range after {
		if c.cachedAs != nil && before[key] == c.cachedAs(value) {
			before[key] = value
		}
		c.value(below(key), before[key], value)
	}
	for key, old := range before {
		if _, stays := after[key]; !stays {
			c.value(below(key), old, nil)
		}
	}
}
