package fieldtree

import (
	"slices"
	"strings"

	"github.com/templet-io/templet/internal/jsonvalue"
)

// Items finds the nodes of a list's items. Each item gets a name that is the
// same whichever writer's tree it was learned from.
type Items struct {
	// keys are the fields that identify an item. A set of scalars has none.
	keys  map[string]bool
	isSet bool
	nodes []map[string]Tree
}

// ItemsOf reads the nodes of one list in some trees.
func ItemsOf(trees ...Tree) Items {
	items := Items{keys: map[string]bool{}}
	for _, tree := range trees {
		nodes := map[string]Tree{}
		for name, node := range tree {
			kind, text, _ := strings.Cut(name, ":")
			identity, err := jsonvalue.Decode([]byte(text))
			if err != nil || kind != "k" && kind != "v" {
				continue
			}
			if keys, isMap := identity.(map[string]any); isMap && kind == "k" {
				for key := range keys {
					items.keys[key] = true
				}
			}
			items.isSet = items.isSet || kind == "v"
			nodes[jsonvalue.Text(identity)] = node
		}
		items.nodes = append(items.nodes, nodes)
	}
	return items
}

// OrByName takes a list that has no owner at all for one whose items are told apart by name, if they all have one.
func (i Items) OrByName(live []any) Items {
	named := func(item any) bool {
		fields, _ := item.(map[string]any)
		return fields["name"] != nil
	}
	if !i.Keyed() && len(live) > 0 && !slices.ContainsFunc(live, func(item any) bool { return !named(item) }) {
		i.keys = map[string]bool{"name": true}
	}
	return i
}

// Keyed reports whether the trees show that the list is merged item by item.
func (i Items) Keyed() bool { return i.isSet || len(i.keys) > 0 }

// IsKey reports whether a field is part of an item's identity.
func (i Items) IsKey(field string) bool { return i.keys[field] }

// Name returns the name of an item that has all its keys, as a live one does.
func (i Items) Name(item any) string {
	fields, isMap := item.(map[string]any)
	if i.isSet || !isMap {
		return jsonvalue.Text(item)
	}
	identity := make(map[string]any, len(i.keys))
	for key := range i.keys {
		if value, set := fields[key]; set {
			identity[key] = value
		}
	}
	return jsonvalue.Text(identity)
}

// Node returns the node that one of the trees has for a name, or nil.
func (i Items) Node(tree int, name string) Tree { return i.nodes[tree][name] }

// Pair returns for each rendered item the place of its live one, or -1. A
// rendered item may leave a key to its default. It then goes to an item that no
// other has claimed, and that is in the first tree or has the usual default.
// So port 53 is not taken for its neighbour over UDP.
func (i Items) Pair(rendered, live []any) []int {
	names, byName := make([]string, len(live)), make(map[string]int, len(live))
	for at := len(live) - 1; at >= 0; at-- {
		names[at] = i.Name(live[at])
		byName[names[at]] = at
	}
	places, claimed := make([]int, len(rendered)), map[int]bool{}
	for index, item := range rendered {
		places[index] = -1
		if at, found := byName[i.Name(item)]; found && !claimed[at] {
			places[index], claimed[at] = at, true
		}
	}
	for index, item := range rendered {
		for at := 0; at < len(live) && places[index] < 0; at++ {
			if !claimed[at] && i.agrees(item, live[at], i.Node(0, names[at]) != nil) {
				places[index], claimed[at] = at, true
			}
		}
	}
	return places
}

// agrees reports whether a live item has each key that a rendered one sets.
func (i Items) agrees(rendered, live any, anyDefault bool) bool {
	fields, isMap := rendered.(map[string]any)
	liveFields, _ := live.(map[string]any)
	for key := range i.keys {
		value, set := fields[key]
		have := jsonvalue.Text(liveFields[key])
		if set && jsonvalue.Text(value) != have || !set && !anyDefault && have != "TCP" && have != "" {
			return false
		}
	}
	return isMap && !i.isSet
}
