// Package secretfields finds the fields of a rendered object that hold a Secret's value, and masks them in the live object.
//
// Searching for the value would find an unrelated "admin", and miss what a template has transformed.
// So the object is compared with the same one rendered from decoys.
package secretfields

import (
	"fmt"
	"net/url"
	"strings"
)

// A path is stored in status, so its form must stay readable. It has a slash before each step, as in
// "/.spec/.containers/=app/.args/#1:3". The empty path is the whole object.
const (
	// stepMember is followed by a key.
	stepMember = "."
	// stepNamed is followed by the name of a list item, which still finds it after a webhook has added others.
	stepNamed = "="
	// stepIndex is followed by the index of an item and the length of its list.
	stepIndex = "#"
)

func memberPath(path, key string) string { return path + "/" + stepMember + url.PathEscape(key) }

func namedPath(path, name string) string { return path + "/" + stepNamed + url.PathEscape(name) }

func indexPath(path string, index, length int) string {
	return fmt.Sprintf("%s/%s%d:%d", path, stepIndex, index, length)
}

// step is one part of a path.
type step struct{ kind, text string }

func parsePath(path string) (steps []step) {
	for part := range strings.SplitSeq(path, "/") {
		if part != "" {
			// It was escaped when it was stored.
			text, _ := url.PathUnescape(part[1:])
			steps = append(steps, step{kind: part[:1], text: text})
		}
	}
	return steps
}

// selects reports whether a step leads to a list's item. In a list that has grown or shrunk, an index could be any.
func (s step) selects(items []any, index int) bool {
	if s.kind == stepNamed {
		return nameOf(items[index]) == s.text
	}
	sameLength := strings.HasSuffix(s.text, fmt.Sprintf(":%d", len(items)))
	return !sameLength || strings.HasPrefix(s.text, fmt.Sprintf("%d:", index))
}

func nameOf(item any) string {
	members, _ := item.(map[string]any)
	name, _ := members["name"].(string)
	return name
}

// Describe gives a path for a message, such as "spec.parameters[password].value".
func Describe(path string) string {
	var text strings.Builder
	for _, s := range parsePath(path) {
		switch s.kind {
		case stepMember:
			text.WriteString("." + s.text)
		case stepNamed:
			text.WriteString("[" + s.text + "]")
		default:
			index, _, _ := strings.Cut(s.text, ":")
			text.WriteString("[" + index + "]")
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Follow calls member for each key on a path, and item for each step into a list.
func Follow(path string, member func(key string), item func()) {
	for _, s := range parsePath(path) {
		if s.kind == stepMember {
			member(s.text)
		} else {
			item()
		}
	}
}

// InSpec reports whether a path covers some of an object's spec.
func InSpec(path string) bool {
	steps := parsePath(path)
	return len(steps) == 0 || steps[0].text == "spec"
}
