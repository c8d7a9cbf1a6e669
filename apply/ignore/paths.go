// Package ignore gives sync.ignoreFields its meaning, for drift, for an apply
// and for strict mode's admission rule alike.
package ignore

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/templet-io/templet/internal/fieldtree"
)

const (
	maxPathSteps = 16
	anyIndex     = -1
)

// Paths is a set of ignoreFields paths, or what remains of them below some field.
type Paths []path

type path []Step

// Step is a map key, or a list index when isItem is set.
type Step struct {
	key    string
	index  int
	isItem bool
}

// Parse parses one entry of ignoreFields: keys joined by dots, with [*] or
// [0] for list items and \. for a dot inside a key.
func Parse(text string) (Paths, error) {
	var parsed path
	for rest := strings.TrimPrefix(text, "."); ; rest = rest[1:] {
		var key string
		if key, rest = cutKey(rest); key == "" {
			return nil, errors.New("a key is empty")
		}
		parsed = append(parsed, Step{key: key})
		for strings.HasPrefix(rest, "[") {
			inside, after, closed := strings.Cut(rest[1:], "]")
			index, err := strconv.ParseUint(inside, 10, 31)
			if !closed || err != nil && inside != "*" {
				return nil, errors.New(`brackets must hold * or an index; write \. for a dot inside a key`)
			}
			item := Step{isItem: true, index: int(index)}
			if inside == "*" {
				item.index = anyIndex
			}
			parsed, rest = append(parsed, item), after
		}
		switch {
		case len(parsed) > maxPathSteps:
			return nil, fmt.Errorf("it has more than %d steps", maxPathSteps)
		case rest == "":
			return Paths{parsed}, nil
		case rest[0] != '.':
			return nil, errors.New("a dot must follow ]")
		}
	}
}

func cutKey(text string) (key, rest string) {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '.' || text[i] == '[' {
			return out.String(), text[i:]
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String(), ""
}

// Keys returns the path that goes through these map keys.
func Keys(keys ...string) Paths { return Paths{keyPath(keys...)} }

// InChildSpec returns what others may set in a child instance, whose spec is otherwise its parent's alone.
func InChildSpec(ignored Paths) Paths { return slices.Concat(ignored, Keys("spec", "suspend")) }

func keyPath(keys ...string) (p path) {
	for _, key := range keys {
		p = append(p, Step{key: key})
	}
	return p
}

// Whole reports whether everything from here down is ignored.
func (p Paths) Whole() bool {
	return slices.ContainsFunc(p, func(one path) bool { return len(one) == 0 })
}

// Covers reports whether p has every path of other.
func Covers(p, other Paths) bool {
	return !slices.ContainsFunc(other, func(wanted path) bool {
		return !slices.ContainsFunc(p, func(one path) bool { return slices.Equal(one, wanted) })
	})
}

func (p Paths) below(matches func(Step) bool) (rest Paths) {
	for _, one := range p {
		if len(one) == 0 {
			return Paths{nil}
		}
		if matches(one[0]) {
			rest = append(rest, one[1:])
		}
	}
	return rest
}

// Member returns what is ignored below a map member.
func (p Paths) Member(key string) Paths {
	return p.below(func(s Step) bool { return !s.isItem && s.key == key })
}

// Item returns what is ignored below a list item.
func (p Paths) Item(index int) Paths {
	return p.below(func(s Step) bool { return s.isItem && (s.index == index || s.index == anyIndex) })
}

// next returns the keys and the indexes that the paths go on with, sorted.
func (p Paths) next() (keys []string, indexes []int) {
	for _, one := range p {
		if len(one) > 0 && one[0].isItem {
			indexes = append(indexes, one[0].index)
		} else if len(one) > 0 {
			keys = append(keys, one[0].key)
		}
	}
	slices.Sort(keys)
	slices.Sort(indexes)
	return slices.Compact(keys), slices.Compact(indexes)
}

// ParseAll reads paths that were valid when they were stored.
func ParseAll(texts []string) (paths Paths) {
	for _, text := range texts {
		parsed, _ := Parse(text)
		paths = append(paths, parsed...)
	}
	return paths
}

// Drop removes the ignored fields from the tree of the live value.
func Drop(tree fieldtree.Tree, ignored Paths, live any) {
	members, _ := live.(map[string]any)
	items, _ := live.([]any)
	for name, child := range tree {
		var rest Paths
		var value any
		if key, isField := strings.CutPrefix(name, "f:"); isField {
			rest, value = ignored.Member(key), members[key]
		} else if name != "." {
			index := slices.IndexFunc(items, func(item any) bool { return fieldtree.Names(name, item) })
			if rest = ignored.Item(index); index >= 0 {
				value = items[index]
			}
		}
		if len(rest) == 0 || child.OwnedWhole() && !rest.Whole() {
			continue
		}
		Drop(child, rest, value)
		// Write what is left as the server would.
		if rest.Whole() || len(child) == 0 {
			delete(tree, name)
		} else if len(child) == 1 {
			delete(child, ".")
		}
	}
}
