package preview

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// drawnText stands for a value that differs between two renders of the same inputs.
const drawnText = "(random)"

// comparison finds the fields in which an object changes. Its twin is a second render of the new object.
type comparison struct {
	// redact keeps a key that was made from a Secret out of a path.
	redact func(string) string
	// cachedAs is set when the old object has hashes in place of some values.
	cachedAs func(value any) string
	// wasFixed is set when the old object has no drawn value, so that one in the new object is a change.
	wasFixed bool

	paths []string
	// drawn is set once a drawn value has been met.
	drawn bool
}

// value returns both sides with their drawn values masked. An absent side is nil.
func (c *comparison) value(path string, before, after, twin any) (_, _ any) {
	beforeMembers, wasMap := before.(map[string]any)
	beforeItems, wasList := before.([]any)
	switch after := after.(type) {
	case map[string]any:
		twinMembers, _ := twin.(map[string]any)
		if wasMap {
			return c.members(path, beforeMembers, after, twinMembers)
		}
	case []any:
		if twinItems, _ := twin.([]any); wasList && len(beforeItems) == len(after) && len(twinItems) == len(after) {
			maskedBefore, maskedAfter := make([]any, len(after)), make([]any, len(after))
			for i := range after {
				maskedBefore[i], maskedAfter[i] = c.value(path+"[*]", beforeItems[i], after[i], twinItems[i])
			}
			return maskedBefore, maskedAfter
		}
	default:
		return c.scalar(path, before, after, twin)
	}
	// It changes as a whole, so only its own drawn values are masked.
	c.paths = append(c.paths, path)
	if items, isList := after.([]any); isList {
		if twinItems, _ := twin.([]any); len(twinItems) != len(items) {
			return before, after
		}
	}
	_, masked := (&comparison{redact: c.redact}).value(path, after, after, twin)
	return before, masked
}

func (c *comparison) members(path string, before, after, twin map[string]any) (maskedBefore, maskedAfter map[string]any) {
	maskedBefore, maskedAfter = maps.Clone(before), maps.Clone(after)
	below := func(key string) string {
		return strings.TrimPrefix(path+"."+strings.ReplaceAll(c.redact(key), ".", `\.`), ".")
	}
	for key, value := range after {
		old, existed := before[key]
		if old, maskedAfter[key] = c.value(below(key), old, value, twin[key]); existed {
			maskedBefore[key] = old
		}
	}
	for key, old := range before {
		if _, stays := after[key]; !stays && old != nil {
			c.paths = append(c.paths, below(key))
		}
	}
	return maskedBefore, maskedAfter
}

func (c *comparison) scalar(path string, before, after, twin any) (_, _ any) {
	if c.cachedAs != nil && before == c.cachedAs(after) {
		before = after
	}
	if twin != nil && after != twin && c.wasFixed {
		_, after = maskDrawn(nil, after, twin)
	} else if twin != nil && after != twin {
		c.drawn = c.drawn || before != nil
		before, after = maskDrawn(before, after, twin)
	}
	if !reflect.DeepEqual(before, after) {
		c.paths = append(c.paths, path)
	}
	return before, after
}

// word is a run of the characters that random text is made of, or what stands between two.
var word = regexp.MustCompile(`[\w+/=-]+|[^\w+/=-]+`)

// maskDrawn masks only the words that differ, so that a change beside a password still shows.
func maskDrawn(before, after, twin any) (_, _ any) {
	words := func(value any) []string {
		text, _ := value.(string)
		return word.FindAllString(text, -1)
	}
	beforeWords, afterWords, twinWords := words(before), words(after), words(twin)
	// Keys and certificates differ in length, and agree in places by chance.
	if text, _ := after.(string); len(afterWords) < 2 || len(afterWords) != len(twinWords) || strings.Contains(text, "-----BEGIN ") {
		if before == nil {
			return nil, drawnText
		}
		return drawnText, drawnText
	}
	masked := slices.Clone(afterWords)
	for i := range afterWords {
		if afterWords[i] == twinWords[i] {
			continue
		}
		if masked[i] = drawnText; len(beforeWords) == len(afterWords) {
			beforeWords[i] = drawnText
			before = strings.Join(beforeWords, "")
		}
	}
	return before, strings.Join(masked, "")
}

// Unmasked returns the object as it would be applied. A drawn value is that of the stored object where it has one, since it is no change.
func (c ObjectChange) Unmasked(stored map[string]any) map[string]any {
	if c.After == nil {
		return nil
	}
	unmasked, _ := unmask(c.After, stored, Content(*c.rendered)).(map[string]any)
	return unmasked
}

func unmask(masked, stored, rendered any) any {
	switch masked := masked.(type) {
	case map[string]any:
		storedMembers, _ := stored.(map[string]any)
		renderedMembers, _ := rendered.(map[string]any)
		members := make(map[string]any, len(masked))
		for key, member := range masked {
			members[key] = unmask(member, storedMembers[key], renderedMembers[key])
		}
		return members
	case []any:
		items := make([]any, len(masked))
		for i, item := range masked {
			items[i] = unmask(item, itemAt(stored, i, len(masked)), itemAt(rendered, i, len(masked)))
		}
		return items
	case string:
		if masked == drawnText && stored != nil {
			return stored
		} else if strings.Contains(masked, drawnText) {
			return rendered
		}
	}
	return masked
}

// itemAt gives nil for a list of another length, whose items may have moved.
func itemAt(list any, i, length int) any {
	if items, _ := list.([]any); len(items) == length {
		return items[i]
	}
	return nil
}
