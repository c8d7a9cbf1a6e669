// Package rewrite works out the edits that server-side apply cannot make,
// because it merges with what others wrote. It makes no request itself.
package rewrite

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/internal/fieldtree"
)

// Leftovers finds the fields that have left the render and outlived the apply,
// because another writer owns them too or because we no longer did.
type Leftovers struct {
	// Rendered has the fields of the earlier render, and Owned those that we owned just before the apply.
	Rendered fieldtree.PathSet
	Owned    fieldtree.Tree
	Ignored  ignore.Paths
	// Blamed are the fields that the server found invalid once the leftovers were gone, such as
	// a probe with only its defaults. A map among them that has left the render is removed whole.
	Blamed []string
}

// RemoveFrom changes the answer to an apply, and reports whether there was anything to remove.
func (l Leftovers) RemoveFrom(applied *unstructured.Unstructured) bool {
	managers := applied.GetManagedFields()
	ours, _ := fieldtree.Split(managers)
	// Only a path that has left can then be mistaken for another writer's by its short hash.
	current := fieldtree.PathSet{}
	current.AddTree(ours)
	l.Rendered = maps.Clone(l.Rendered)
	maps.DeleteFunc(l.Rendered, func(hash string, _ bool) bool { return current[hash] })
	_, removed := l.clean(applied.Object, spot{ours: ours, owned: l.Owned, others: fieldtree.Others(managers), ignored: l.Ignored})
	return removed
}

// LostEmptied reports whether the apply that emptied a list removed it altogether,
// as the server does to a set. Applying again puts the empty list in.
func (l Leftovers) LostEmptied(rendered, applied *unstructured.Unstructured) bool {
	return l.lostEmptied("", rendered.Object, applied.Object)
}

func (l Leftovers) lostEmptied(path fieldtree.Path, rendered, applied any) bool {
	switch rendered := rendered.(type) {
	case []any:
		return len(rendered) == 0 && applied == nil && l.Rendered.Has(path)
	case map[string]any:
		members, _ := applied.(map[string]any)
		for key, member := range rendered {
			if l.lostEmptied(path.Member(key), member, members[key]) {
				return true
			}
		}
	}
	return false
}

// spot is one field, with who owns it now and whether we did before.
type spot struct {
	path                fieldtree.Path
	key                 string
	ours, owned, others fieldtree.Tree
	ignored             ignore.Paths
}

// left reports whether the field was rendered, and the server had no reason to remove it.
// One that it did remove may be back as a default.
func (l Leftovers) left(at spot) bool {
	return at.ours == nil && (at.others != nil || at.owned == nil) && l.Rendered.Has(at.path)
}

func (l Leftovers) isBlamed(key string) bool {
	return slices.ContainsFunc(l.Blamed, func(field string) bool { return slices.Contains(fieldStep.FindAllString(field, -1), key) })
}

// clean returns what remains of a value, which is nil for nothing.
func (l Leftovers) clean(value any, at spot) (rest any, removed bool) {
	if at.ignored.Whole() || at.ours.OwnedWhole() {
		return value, false
	}
	var emptied bool
	switch typed := value.(type) {
	case map[string]any:
		if len(typed) == 0 || at.others.OwnedWhole() {
			break
		}
		removed = l.cleanMembers(typed, at)
		emptied = len(typed) == 0 || l.isBlamed(at.key) && len(at.ignored) == 0
		if removed && emptied && at.ours == nil {
			return nil, true
		}
		return value, removed
	case []any:
		if items := fieldtree.ItemsOf(at.ours, at.owned, at.others); items.Keyed() {
			return l.cleanItems(typed, items, at)
		}
	}
	if l.left(at) && len(at.ignored) == 0 {
		return nil, true
	}
	return value, false
}

func (l Leftovers) cleanMembers(members map[string]any, at spot) (removed bool) {
	for key, member := range members {
		name := "f:" + key
		if at.path == "" && key == "status" || key == "managedFields" {
			continue
		}
		inner := spot{
			path: at.path.Member(key), key: key, ours: at.ours[name], owned: at.owned[name], others: at.others[name], ignored: at.ignored.Member(key),
		}
		if rest, changed := l.clean(member, inner); changed {
			if members[key], removed = rest, true; rest == nil {
				delete(members, key)
			}
		}
	}
	return removed
}

func (l Leftovers) cleanItems(live []any, items fieldtree.Items, at spot) (_ any, removed bool) {
	rest := slices.Clone(live)[:0]
	for index, item := range live {
		name := items.Name(item)
		inner := spot{
			path: at.path.Item(name), ours: items.Node(0, name), owned: items.Node(1, name), others: items.Node(2, name),
			ignored: at.ignored.Item(index),
		}
		if l.left(inner) && !inner.ignored.Whole() {
			removed = true
			continue
		}
		if fields, isMap := item.(map[string]any); isMap && inner.ours != nil {
			removed = l.cleanMembers(fields, inner) || removed
		}
		rest = append(rest, item)
	}
	if len(rest) == 0 && removed {
		return nil, true
	}
	return rest, removed
}
