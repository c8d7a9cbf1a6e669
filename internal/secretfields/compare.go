package secretfields

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

var (
	// hexRun matches a hash, also one that was cut short.
	hexRun = regexp.MustCompile(`[0-9a-f]{8,}`)
	// hexRunInName matches one in an object's name, where it is often cut shorter.
	hexRunInName = regexp.MustCompile(`[0-9a-f]{4,}`)
)

// Comparison judges the objects of one render.
type Comparison struct {
	// Varied are the values that had decoys, and Unvaried those that could have none.
	Varied, Unvaried Values
	// Stored is the data of the rendered Secrets. A hash that is there serves as a password, and not as a checksum.
	Stored string
	// Source tells the author's text from an equal value, where only the text is left to go by.
	Source Source
	// Objects are all that the render gave.
	Objects []object.Rendered
	author  authorship
}

// Versions is one thing as it was rendered, and as it was with each decoy. It is nil where a render lacks it.
type Versions struct{ Actual, First, Second any }

// Fields returns those that hold a value. No path holds one.
func (c *Comparison) Fields(v Versions) []api.SecretField {
	c.author.turnTo(c.Source, c.Objects, v.Actual)
	return c.value("", "", v)
}

func (c *Comparison) value(path, key string, v Versions) []api.SecretField {
	switch actual := v.Actual.(type) {
	case nil:
		return nil
	case map[string]any:
		return c.members(path, actual, v)
	case []any:
		return c.items(path, actual, v)
	}
	if !c.holds(key, v) {
		return nil
	}
	if text := jsonvalue.Text(v.Actual); v.First != nil && !c.Unvaried.in(text) {
		return spans(path, text, jsonvalue.Text(v.First))
	}
	return []api.SecretField{{Path: path}}
}

// members gives the whole map if one of its keys holds a value.
func (c *Comparison) members(path string, actual map[string]any, v Versions) (fields []api.SecretField) {
	first, _ := v.First.(map[string]any)
	second, _ := v.Second.(map[string]any)
	keysVary := !maps.EqualFunc(first, second, func(any, any) bool { return true })
	for _, key := range slices.Sorted(maps.Keys(actual)) {
		_, stays := first[key]
		hasText := c.Unvaried.in(key) || !stays && c.Varied.in(key)
		// The keys of the object itself are the API's.
		if path != "" && (!stays && keysVary || hasText && !c.author.wrote(spelling{key: key, isKey: true})) {
			return []api.SecretField{{Path: path}}
		}
		fields = append(fields, c.value(memberPath(path, key), key, Versions{actual[key], first[key], second[key]})...)
	}
	return fields
}

func (c *Comparison) items(path string, actual []any, v Versions) (fields []api.SecretField) {
	for i, item := range actual {
		versions := Versions{item, counterpart(actual, i, v.First), counterpart(actual, i, v.Second)}
		itemPath := indexPath(path, i, len(actual))
		if name := nameOf(item); name != "" && name == nameOf(versions.First) && !c.Unvaried.in(name) {
			itemPath = namedPath(path, name)
		}
		fields = append(fields, c.value(itemPath, "", versions)...)
	}
	return fields
}

// counterpart finds an item in a decoy's list, where a branch may have moved it.
func counterpart(actual []any, index int, decoy any) any {
	others, _ := decoy.([]any)
	if len(others) == len(actual) {
		return others[index]
	}
	name := nameOf(actual[index])
	for _, other := range others {
		if name != "" && nameOf(other) == name || reflect.DeepEqual(other, actual[index]) {
			return other
		}
	}
	return nil
}

// holds judges a scalar. With the password "abc":
//
//	template                       actual   first    second
//	user: abc                      abc      abc      abc      the author's text
//	url: db/{{ .p }}               db/abc   db/hij   db/nop   it follows the value
//	tls: {{ eq .p "abc" }}         true     false    false    a branch
//	sum: {{ sha256sum .p }}        ba7816…  722c8c…  b8e3c0…  a checksum
func (c *Comparison) holds(key string, v Versions) bool {
	actual, first, second := jsonvalue.Text(v.Actual), jsonvalue.Text(v.First), jsonvalue.Text(v.Second)
	follows := actual != first && actual != second && first != second
	spelled := spelling{key: key, scalar: actual}
	switch {
	case c.Unvaried.in(actual) && !c.author.wrote(spelled):
		return true
	case follows:
		return !c.onlyChecksumsDiffer(actual, first, second)
	}
	// A template that picks out a part, as with regexFind, finds nothing in either decoy. That looks like a branch.
	return actual != first && c.Varied.inLinesBeyond(actual, first) && !c.author.wrote(spelled)
}

func (c *Comparison) onlyChecksumsDiffer(actual, first, second string) bool {
	hash := hexRun
	if slices.ContainsFunc(c.Objects, func(rendered object.Rendered) bool { return rendered.Name == actual }) {
		hash = hexRunInName
	}
	if hash.ReplaceAllString(actual, mask) != hash.ReplaceAllString(first, mask) {
		return false
	}
	changed := func(text, other string) []string {
		return slices.DeleteFunc(hash.FindAllString(text, -1), func(run string) bool { return strings.Contains(other, run) })
	}
	runs := changed(actual, first)
	onlyNumbers := !strings.ContainsAny(strings.Join(slices.Concat(runs, changed(first, actual), changed(second, actual)), ""), "abcdef")
	return !onlyNumbers && !slices.ContainsFunc(runs, func(run string) bool { return c.Varied.in(run) || strings.Contains(c.Stored, run) })
}
