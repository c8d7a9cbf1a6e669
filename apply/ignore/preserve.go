package ignore

import (
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/fieldtree"
	"github.com/templet-io/templet/internal/secretdata"
)

// Memory is what one apply of an object must tell the next.
type Memory struct {
	// Shared is set once an ignored field was found inside a list or map that
	// another writer owns whole. Our apply takes that container back, and nothing
	// in managedFields then tells whose the value is.
	Shared bool
	// Rendered has the fields that we have set. An ignored one that is gone was removed by someone else.
	Rendered fieldtree.PathSet
}

// Preserve changes desired so that applying it neither resets nor removes an
// ignored field of live. A field that only we have set still follows the
// template. In the result, Rendered has only what managedFields will not show.
func Preserve(desired, live *unstructured.Unstructured, ignored Paths, before Memory) Memory {
	p := preserver{before: before, after: Memory{Shared: before.Shared, Rendered: fieldtree.PathSet{}}}
	root := place{ignored: ignored}
	root.ours, root.theirs = fieldtree.Split(live.GetManagedFields())
	// A server-side apply of stringData sets a key of data, and is noted under the other name.
	if plain := root.theirs["f:stringData"]; secretdata.IsSecret(live) && len(plain) > 0 {
		root.theirs.Merge(fieldtree.Tree{"f:data": plain})
	}
	p.keep(desired.Object, live.Object, root)
	return p.after
}

// CarryOver copies the ignored fields of an object into the one that is created in its place.
func CarryOver(desired, old *unstructured.Unstructured, ignored Paths) {
	(&preserver{}).keep(desired.Object, old.Object, place{ignored: ignored, inTheirs: true})
}

type preserver struct{ before, after Memory }

// place is one spot in an object, with its owners and what is ignored below it.
type place struct {
	path         fieldtree.Path
	ignored      Paths
	ours, theirs fieldtree.Tree
	// inTheirs is set inside a container whose ignored parts are not ours to change.
	inTheirs bool
}

func (at place) member(key string) place {
	return place{
		path: at.path.Member(key), ignored: at.ignored.Member(key), ours: at.ours.Member(key), theirs: at.theirs["f:"+key],
		inTheirs: at.inTheirs,
	}
}

// theirsWhole is false for a map that they only created empty, and we filled.
func (at place) theirsWhole() bool { return at.theirs.OwnedWhole() && len(at.ours) == 0 }

// keep returns the value to apply in place of desired. Nil means none.
func (p *preserver) keep(desired, live any, at place) any {
	if len(at.ignored) == 0 {
		return desired
	}
	at.ours = at.ours.Beside(at.theirs)
	if at.ignored.Whole() {
		if value, decided := p.keepWhole(desired, live, at); decided {
			return value
		}
	} else if at.theirsWhole() || p.before.Shared && at.ours.OwnedWhole() {
		at.inTheirs, p.after.Shared = true, true
	}
	liveItems, liveIsList := live.([]any)
	items, isList := desired.([]any)
	switch {
	case liveIsList && at.inTheirs && at.ignored.Item(anyIndex).Whole():
		return live
	case isList || desired == nil && liveIsList:
		return p.keepItems(items, liveItems, at)
	}
	return p.keepMembers(desired, live, at)
}

// keepWhole decides about an ignored field, unless that takes a look at its parts.
func (p *preserver) keepWhole(desired, live any, at place) (value any, decided bool) {
	_, isMap := desired.(map[string]any)
	switch {
	case at.inTheirs:
		return live, true
	case p.before.Rendered.Has(givenUp(at.path)), desired != nil && live != nil && at.theirsWhole():
		value = live
	case at.ours.OwnedWhole() && desired == nil:
		return live, true
	case at.ours != nil || desired == nil:
		return desired, len(at.ours) == 0
	case live == nil && p.before.Rendered.Has(at.path):
	case live == nil || at.theirs != nil:
		return desired, live == nil && !isMap
	default:
		// Nobody owns it, as after scaling up from zero.
		value = live
	}
	p.after.Rendered.Add(givenUp(at.path))
	return value, true
}

// givenUp stands for a field that someone else has set or removed. We then apply
// their value and so own it too, and their own claim may not last.
func givenUp(path fieldtree.Path) fieldtree.Path { return path.Item("given up") }

func (p *preserver) keepMembers(desired, live any, at place) any {
	members, isMap := desired.(map[string]any)
	if !isMap && (desired != nil || !at.inTheirs && at.ours == nil) {
		return desired
	}
	if !isMap {
		members = map[string]any{}
	}
	liveMembers, _ := live.(map[string]any)
	either, wasEmpty := maps.Clone(members), len(members) == 0
	maps.Copy(either, liveMembers)
	for key := range either {
		if kept := p.keep(members[key], liveMembers[key], at.member(key)); kept != nil {
			members[key] = kept
		} else if members[key] != nil {
			delete(members, key)
		}
	}
	if len(members) == 0 && (!isMap || !wasEmpty && !at.inTheirs) {
		return nil
	}
	return members
}

func (p *preserver) keepItems(desired, live []any, at place) any {
	items := fieldtree.ItemsOf(at.ours, at.theirs)
	kept := desired
	if at.inTheirs || !items.Keyed() {
		p.keepUnkeyed(desired, live, at)
	} else {
		kept = p.keepKeyed(desired, live, items, at)
	}
	if len(kept) == 0 && (desired == nil || len(desired) > 0) {
		return nil
	}
	return kept
}

// keepUnkeyed pairs the items of a list that has one owner or none: by name if it can, and else by place.
func (p *preserver) keepUnkeyed(desired, live []any, at place) {
	nameOf := func(item any) string {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		return name
	}
	for index, item := range desired {
		found := slices.IndexFunc(live, func(other any) bool { return nameOf(item) != "" && nameOf(other) == nameOf(item) })
		if hasOwner := at.ours != nil || at.theirs != nil; found < 0 && index < len(live) && (hasOwner || nameOf(item) == "") {
			found = index
		}
		if found < 0 {
			continue
		}
		inner := place{path: at.path.Item(strconv.Itoa(found)), ignored: at.ignored.Item(found), ours: at.ours, inTheirs: at.inTheirs}
		if kept := p.keep(item, live[found], inner); kept != nil {
			desired[index] = kept
		}
	}
}

func (p *preserver) keepKeyed(desired, live []any, items fieldtree.Items, at place) (kept []any) {
	places := items.Pair(desired, live)
	for index, item := range desired {
		if places[index] >= 0 {
			kept = append(kept, p.keepItem(item, live, places[index], items, at))
		} else if path := at.path.Item(items.Name(item)); at.ignored.Item(anyIndex).Whole() && p.before.Rendered.Has(path) {
			p.after.Rendered.Add(path)
		} else {
			kept = append(kept, item)
		}
	}
	for index, item := range live {
		if !slices.Contains(places, index) && at.ignored.Item(index).Whole() && items.Node(0, items.Name(item)) != nil {
			kept = slices.Insert(kept, min(index, len(kept)), item)
		}
	}
	return kept
}

// keepItem never leaves out the fields that say which item it is.
func (p *preserver) keepItem(item any, live []any, index int, items fieldtree.Items, at place) any {
	fields, isMap := item.(map[string]any)
	if !isMap {
		return item
	}
	name := items.Name(live[index])
	inner := place{path: at.path.Item(name), ignored: at.ignored.Item(index), ours: items.Node(0, name), theirs: items.Node(1, name)}
	kept, _ := p.keep(maps.Clone(fields), live[index], inner).(map[string]any)
	if kept == nil {
		kept = map[string]any{}
	}
	for key, value := range fields {
		if items.IsKey(key) {
			kept[key] = value
		}
	}
	return kept
}
