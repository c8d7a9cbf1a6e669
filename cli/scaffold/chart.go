package scaffold

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/templet-io/templet/render/helm"
)

// chart answers questions about the values of a chart and of its subcharts.
type chart struct {
	*helm.Contents
	parts []part
	// paths are those that the values files, the templates and the switches name.
	paths []path
}

type part struct {
	keys   path
	file   *valuesFile
	schema shape
}

// readsValue finds a value that a template spells out. Charts leave many of those out of their values file.
var readsValue = regexp.MustCompile(`\.Values\.(\w+(?:\.\w+)*)`)

func newChart(contents *helm.Contents) *chart {
	c := &chart{Contents: contents, paths: mapped(contents.Switches, func(text string) path { return strings.Split(text, ".") })}
	for _, loaded := range contents.Parts {
		p := part{keys: loaded.Keys, file: readValuesFile(loaded.ValuesFile), schema: shapeOf(loaded.Schema)}
		defaults := p.keys.in(c.AllDefaults)
		walk(nil, defaults, func(own path, _ any) { c.paths = append(c.paths, p.fromTop(own)) })
		for _, text := range loaded.Templates {
			for _, match := range readsValue.FindAllSubmatch(text, -1) {
				c.paths = append(c.paths, p.fromTop(strings.Split(string(match[1]), ".")))
			}
		}
		c.parts = append(c.parts, p)
	}
	return c
}

// sees returns the path by which a part knows a value, if it gets that value.
func (p part) sees(at path) (own path, isSeen bool) {
	if at.startsWith(path{globalKey}) {
		return at, true
	}
	if !at.startsWith(p.keys) {
		return nil, false
	}
	return at[len(p.keys):], true
}

// fromTop is the reverse of sees.
func (p part) fromTop(own path) path {
	if own.startsWith(path{globalKey}) {
		return own
	}
	return slices.Concat(p.keys, own)
}

// schemaAt joins what the schemas of all parts demand of a value.
func (c *chart) schemaAt(at path) (joined shape) {
	for _, p := range c.parts {
		if own, isSeen := p.sees(at); isSeen {
			schema := p.schema
			for _, key := range own {
				schema = schema.member(key)
			}
			joined = append(joined, schema...)
		}
	}
	return joined
}

// remarkAt prefers what a parent says to what its subchart does.
func (c *chart) remarkAt(at path) (joined remark) {
	for _, p := range c.parts {
		if own, isSeen := p.sees(at); isSeen {
			joined = joined.or(p.file.remarkAt(own))
		}
	}
	if slices.Contains(c.Switches, at.String()) {
		joined.of = typeBoolean
	}
	return joined
}

// has reports whether the chart names a value anywhere.
func (c *chart) has(at path) bool {
	return c.schemaAt(at[:len(at)-1]).names(at.last()) || slices.ContainsFunc(c.paths, func(other path) bool { return other.startsWith(at) })
}

// find gives the path that a user means. Unless the chart names it, it must lie in a map that is the user's to fill.
func (c *chart) find(written path) (found path, err error) {
	rest := written
	for len(rest) > 0 {
		taken := c.keysInNext(found, rest)
		if taken == 0 {
			break
		}
		found, rest = found.child(strings.Join(rest[:taken], ".")), rest[taken:]
	}
	for _, p := range c.parts[1:] {
		if found.startsWith(p.keys.child(globalKey)) {
			return nil, fmt.Errorf("a subchart gets its global values from its parent: expose %s", slices.Concat(found[len(p.keys):], rest))
		}
	}
	if len(rest) > 0 {
		err = c.checkOpen(found, rest)
	}
	return slices.Concat(found, rest), err
}

// keysInNext says how many of the written keys make the next real one, since a key such as grafana.ini needs no backslash. It is 0 if none do.
func (c *chart) keysInNext(parent, written path) (taken int) {
	for count := 1; count <= len(written); count++ {
		if !c.has(parent.child(strings.Join(written[:count], "."))) {
			continue
		}
		if taken = count; count == len(written) || c.keysInNext(parent.child(strings.Join(written[:count], ".")), written[count:]) > 0 {
			break
		}
	}
	return taken
}

// checkOpen admits keys that the chart does not name only in an empty map, or where the schema invites them.
func (c *chart) checkOpen(parent, rest path) error {
	if name, _, isIndexed := strings.Cut(rest[0], "["); isIndexed && c.has(parent.child(name)) {
		return fmt.Errorf("a list can only be replaced whole: expose %s", parent.child(name))
	}
	value := parent.in(c.AllDefaults)
	members, isMap := value.(map[string]any)
	if value != nil && !isMap {
		return fmt.Errorf("%s is not a map: expose it whole", parent)
	}
	schema := c.schemaAt(parent)
	isBlank := len(parent) > 0 && len(members) == 0 && len(schema.propertyNames()) == 0 && !schema.isClosed()
	if isBlank || len(schema.member(rest[0])) > 0 {
		return nil
	}
	candidates := slices.Clone(c.paths)
	for _, name := range schema.propertyNames() {
		candidates = append(candidates, parent.child(name))
	}
	if len(candidates) == 0 {
		return errors.New("the chart has no values")
	}
	return fmt.Errorf("the chart has no such value; the nearest is %s", nearest(slices.Concat(parent, rest), candidates))
}

func sortedKeys[V any](members map[string]V) []string { return slices.Sorted(maps.Keys(members)) }
