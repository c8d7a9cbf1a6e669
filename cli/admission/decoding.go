package admission

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// sieve finds each field that cannot be decoded. The decoder names only the first, and not its place in a list.
type sieve struct {
	kind     schema.GroupVersionKind
	refusals []Refusal
}

// sift returns a value with null in place of those fields. Alone gives the object that has nothing but a value at this path.
func (s *sieve) sift(value any, at *field.Path, alone func(any) any) any {
	fault := func(value any) error {
		_, _, err := decode(s.kind, alone(value))
		return err
	}
	err, before := fault(value), len(s.refusals)
	if err == nil {
		return value
	}
	var sifted any
	if members, isMap := value.(map[string]any); isMap && fault(map[string]any{}) == nil {
		members = maps.Clone(members)
		for _, key := range slices.Sorted(maps.Keys(members)) {
			members[key] = s.sift(members[key], at.Child(key), func(member any) any { return alone(map[string]any{key: member}) })
		}
		sifted = members
	} else if items, isList := value.([]any); isList && fault([]any{}) == nil {
		items = slices.Clone(items)
		for i := range items {
			items[i] = s.sift(items[i], at.Index(i), func(item any) any { return alone([]any{item}) })
		}
		sifted = items
	}
	if len(s.refusals) > before {
		return sifted
	}
	s.refusals = append(s.refusals, explainDecoding(at.String(), err))
	return nil
}

var wrongType = regexp.MustCompile(`cannot unmarshal (\w+).* of type (\S+)`)

func explainDecoding(path string, err error) Refusal {
	match := wrongType.FindStringSubmatch(err.Error())
	if match == nil {
		return Refusal{Field: path, Message: path + ": " + err.Error(), Discreet: path + " has the wrong format"}
	}
	given, wanted := strings.Replace(match[1], "array", "list", 1), "a mapping"
	switch goType := match[2]; {
	case strings.HasPrefix(goType, "[]"):
		wanted = "a list"
	case strings.HasPrefix(goType, "int") && given == "number":
		return Refusal{Field: path, Message: fmt.Sprintf("%s must be a whole number that fits in %s bits", path, cmp.Or(strings.TrimPrefix(goType, "int"), "64"))}
	case strings.HasPrefix(goType, "int"):
		wanted = "an integer"
	case goType == "string" || goType == "bool":
		wanted = "a " + goType
	case given == "object" || !strings.HasPrefix(goType, "map"):
		wanted = "of type " + goType
	}
	return Refusal{Field: path, Message: fmt.Sprintf("%s must be %s, and is of type %s", path, wanted, given), Mistyped: true}
}
