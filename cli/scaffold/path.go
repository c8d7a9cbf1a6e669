package scaffold

import (
	"errors"
	"slices"
	"strings"
)

// globalKey holds the values that a chart shares with its subcharts.
const globalKey = "global"

// path is the keys that lead to one of a chart's values.
type path []string

// parsePath reads keys between dots. A backslash makes the next character part of the key, as in Helm's --set.
func parsePath(text string) (path, error) {
	keys, isEscaped := path{""}, false
	for _, character := range text {
		switch {
		case character == '\\' && !isEscaped:
			isEscaped = true
		case character == '.' && !isEscaped:
			keys = append(keys, "")
		default:
			keys[len(keys)-1] += string(character)
			isEscaped = false
		}
	}
	if isEscaped || slices.Contains(keys, "") {
		return nil, errors.New("a path is keys with dots between them, such as image.tag")
	}
	return keys, nil
}

var keyEscapes = strings.NewReplacer(`\`, `\\`, `.`, `\.`)

// String gives what parsePath reads.
func (p path) String() string {
	keys := make([]string, len(p))
	for i, key := range p {
		keys[i] = keyEscapes.Replace(key)
	}
	return strings.Join(keys, ".")
}

func (p path) last() string { return p[len(p)-1] }

func (p path) child(key string) path { return append(slices.Clone(p), key) }

func (p path) startsWith(start path) bool {
	return len(start) <= len(p) && slices.Equal(p[:len(start)], start)
}

func (p path) isInside(outer path) bool { return len(outer) < len(p) && p.startsWith(outer) }

// in returns what the path leads to, or nil.
func (p path) in(value any) any {
	for _, key := range p {
		members, _ := value.(map[string]any)
		value = members[key]
	}
	return value
}

// walk visits every member of a map at every depth, with its path. It does not look into lists.
func walk(at path, value any, visit func(path, any)) {
	members, _ := value.(map[string]any)
	for _, key := range sortedKeys(members) {
		visit(at.child(key), members[key])
		walk(at.child(key), members[key], visit)
	}
}
