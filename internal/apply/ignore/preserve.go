package ignore

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/base/fieldtree"
)

// preserver copies the values that others have set in ignored fields into an
// object that is about to be applied.
type preserver struct {
	// shared is set once an ignored field was found inside a list or map that
	// another writer owns whole. Our next apply takes that container back, and
	// nothing in managedFields then tells whose the value is.
	shared bool
}

// owners holds our own and everybody else's fields at one place in an object.
type owners struct {
	ours, theirs fieldtree.Tree
	// inTheirs is set inside a container whose ignored parts are not ours to change.
	inTheirs bool
	// wasShared is preserver.shared as of the last apply.
	wasShared bool
}

func (o owners) child(name string) owners {
	o.ours, o.theirs = o.ours[name], o.theirs[name]
	return o
}

// theirsWhole is false for a map that they only created empty, and we filled.
func (o owners) theirsWhole() bool { return o.theirs.OwnedWhole() && len(o.ours) == 0 }

// find returns the place in desired of the live item with this name, or -1. An
// item that leaves a key to its default must not be taken for its neighbour:
// port 53 for port 53 over UDP.
func (o owners) find(name string, desired []any) int {
	if at := slices.IndexFunc(desired, func(item any) bool { return fieldtree.NamesExactly(name, item) }); at >= 0 {
		return at
	}
	return slices.IndexFunc(desired, func(item any) bool {
		return fieldtree.Names(name, item) && (o.ours[name] != nil ||
			!slices.ContainsFunc(slices.Collect(maps.Keys(o.ours)), func(ours string) bool { return fieldtree.Names(ours, item) }))
	})
}

// Preserve changes desired so that applying it leaves the ignored fields of live
// alone. Shared is what the last call for this object returned.
func Preserve(desired, live *unstructured.Unstructured, ignored Paths, shared bool) (stillShared bool) {
	root := owners{wasShared: shared}
	root.ours, root.theirs = fieldtree.Split(live.GetManagedFields())
	p := preserver{shared: shared}
	p.keep(desired.Object, live.Object, ignored, root)
	return p.shared
}

// keep returns the value to apply in place of desired. Nil means none.
func (p *preserver) keep(desired, live any, ignored Paths, o owners) any {
	switch {
	case len(ignored) == 0:
		return desired
	case ignored.Whole() && (o.inTheirs || desired != nil && live != nil && o.theirsWhole()):
		return live
	case ignored.Whole() && o.ours == nil && o.theirs == nil && (live == int64(0) || live == false):
		// Scaling to zero omits the field, which leaves it without an owner.
		return nil
	case !ignored.Whole() && (o.theirsWhole() || o.wasShared && o.ours.OwnedWhole()):
		o.inTheirs, p.shared = true, true
	}
	liveItems, liveIsList := live.([]any)
	if liveIsList && o.inTheirs && ignored.Item(anyIndex).Whole() {
		return live
	}
	if items, isList := desired.([]any); isList {
		return p.keepItems(items, liveItems, ignored, o)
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
		if kept := p.keep(members[key], liveMembers[key], ignored.Member(key), o.child("f:"+key)); kept != nil {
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

func (p *preserver) keepItems(desired, live []any, ignored Paths, o owners) []any {
	for index, liveItem := range live {
		if o.inTheirs && index < len(desired) {
			desired[index] = p.keep(desired[index], liveItem, ignored.Item(index), owners{inTheirs: true})
			continue
		}
		for name := range o.theirs {
			if !fieldtree.Names(name, liveItem) {
				continue
			}
			if at := o.find(name, desired); at >= 0 {
				desired[at] = p.keep(desired[at], liveItem, ignored.Item(index), o.child(name))
			}
		}
	}
	return desired
}
