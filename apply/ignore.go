package apply

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/base/jsonvalue"
	"github.com/templet-io/templet/internal/object"
)

// fieldTree is a managedFields entry. "f:NAME" is a map member, "k:{...}" and
// "v:..." are list items, and "." is the node itself. A node without children
// is owned whole.
type fieldTree map[string]fieldTree

func parseFieldTree(text string) (tree fieldTree) {
	_ = json.Unmarshal([]byte(text), &tree)
	return tree
}

func (t fieldTree) ownedWhole() bool { return t != nil && len(t) == 0 }

func (t fieldTree) merge(other fieldTree) {
	for name, child := range other {
		if t[name] == nil {
			t[name] = fieldTree{}
		}
		t[name].merge(child)
	}
}

// names reports whether a list item is the one that a tree's child stands for.
// A key that the item leaves to its default, such as a port's protocol, matches.
func names(child string, item any) bool {
	kind, text, _ := strings.Cut(child, ":")
	identity, err := jsonvalue.Decode([]byte(text))
	if err != nil || kind != "k" {
		return kind == "v" && jsonvalue.Text(identity) == jsonvalue.Text(item)
	}
	keys, _ := identity.(map[string]any)
	fields, _ := item.(map[string]any)
	for key, want := range keys {
		if have, set := fields[key]; set && jsonvalue.Text(have) != jsonvalue.Text(want) {
			return false
		}
	}
	return true
}

func namesExactly(child string, item any) bool {
	var keys map[string]any
	_ = json.Unmarshal([]byte(strings.TrimPrefix(child, "k:")), &keys)
	fields, _ := item.(map[string]any)
	for key := range keys {
		if _, set := fields[key]; !set {
			return false
		}
	}
	return names(child, item)
}

// dropIgnored removes the ignored fields from the tree of the live value.
func (t fieldTree) dropIgnored(ignored Paths, live any) {
	members, _ := live.(map[string]any)
	items, _ := live.([]any)
	for name, child := range t {
		var rest Paths
		var value any
		if key, isField := strings.CutPrefix(name, "f:"); isField {
			rest, value = ignored.field(key), members[key]
		} else if name != "." {
			index := slices.IndexFunc(items, func(item any) bool { return names(name, item) })
			if rest = ignored.item(index); index >= 0 {
				value = items[index]
			}
		}
		if len(rest) == 0 || child.ownedWhole() && !rest.whole() {
			continue
		}
		child.dropIgnored(rest, value)
		// Write what is left as the server would.
		if rest.whole() || len(child) == 0 {
			delete(t, name)
		} else if len(child) == 1 {
			delete(child, ".")
		}
	}
}

// keeper copies into an object that is about to be applied the values that
// others have set in its ignored fields.
type keeper struct {
	// shared is set once an ignored field was found inside a list or map that
	// another writer owns whole. Our next apply takes that container back, and
	// nothing in managedFields then tells whose the value is.
	shared bool
}

// owners holds our own and everybody else's fields at one place in an object.
type owners struct {
	ours, theirs fieldTree
	// inTheirs is set inside a container whose ignored parts are not ours to change.
	inTheirs bool
	// wasShared is keeper.shared as of the last apply.
	wasShared bool
}

func (o owners) child(name string) owners {
	o.ours, o.theirs = o.ours[name], o.theirs[name]
	return o
}

// theirsWhole is false for a map that they only created empty, and we filled.
func (o owners) theirsWhole() bool { return o.theirs.ownedWhole() && len(o.ours) == 0 }

// find returns the place in desired of the live item with this name, or -1. An
// item that leaves a key to its default must not be taken for its neighbour:
// port 53 for port 53 over UDP.
func (o owners) find(name string, desired []any) int {
	if at := slices.IndexFunc(desired, func(item any) bool { return namesExactly(name, item) }); at >= 0 {
		return at
	}
	return slices.IndexFunc(desired, func(item any) bool {
		return names(name, item) && (o.ours[name] != nil ||
			!slices.ContainsFunc(slices.Collect(maps.Keys(o.ours)), func(ours string) bool { return names(ours, item) }))
	})
}

func (k *keeper) keepTheirs(desired, live *unstructured.Unstructured, ignored Paths) {
	managers := live.GetManagedFields()
	root := owners{ours: parseFieldTree(object.OwnedFields(managers)), wasShared: k.shared}
	for _, entry := range managers {
		ours := entry.Manager == api.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply
		if !ours && entry.FieldsV1 != nil {
			if root.theirs == nil {
				root.theirs = fieldTree{}
			}
			root.theirs.merge(parseFieldTree(entry.FieldsV1.GetRawString()))
		}
	}
	k.keep(desired.Object, live.Object, ignored, root)
}

// keep returns the value to apply in place of desired. Nil means none.
func (k *keeper) keep(desired, live any, ignored Paths, o owners) any {
	switch {
	case len(ignored) == 0:
		return desired
	case ignored.whole() && (o.inTheirs || desired != nil && live != nil && o.theirsWhole()):
		return live
	case ignored.whole() && o.ours == nil && o.theirs == nil && (live == int64(0) || live == false):
		// Scaling to zero omits the field, which leaves it without an owner.
		return nil
	case !ignored.whole() && (o.theirsWhole() || o.wasShared && o.ours.ownedWhole()):
		o.inTheirs, k.shared = true, true
	}
	liveItems, liveIsList := live.([]any)
	if liveIsList && o.inTheirs && ignored.item(anyIndex).whole() {
		return live
	}
	if items, isList := desired.([]any); isList {
		return k.keepItems(items, liveItems, ignored, o)
	}
	liveMembers, _ := live.(map[string]any)
	members, isMap := desired.(map[string]any)
	if !isMap && (desired != nil || !o.inTheirs) {
		return desired
	}
	if !isMap {
		members = map[string]any{}
	}
	either := maps.Clone(members)
	maps.Copy(either, liveMembers)
	for key := range either {
		if kept := k.keep(members[key], liveMembers[key], ignored.field(key), o.child("f:"+key)); kept != nil {
			members[key] = kept
		} else if members[key] != nil {
			delete(members, key)
		}
	}
	if !isMap && len(members) == 0 {
		return nil
	}
	return members
}

func (k *keeper) keepItems(desired, live []any, ignored Paths, o owners) []any {
	for index, liveItem := range live {
		if o.inTheirs && index < len(desired) {
			desired[index] = k.keep(desired[index], liveItem, ignored.item(index), owners{inTheirs: true})
			continue
		}
		for name := range o.theirs {
			if !names(name, liveItem) {
				continue
			}
			if at := o.find(name, desired); at >= 0 {
				desired[at] = k.keep(desired[at], liveItem, ignored.item(index), o.child(name))
			}
		}
	}
	return desired
}
