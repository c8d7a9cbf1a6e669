package rewrite

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/apply/ignore"
	"github.com/templet-io/templet/internal/fieldtree"
)

// Merge lays a rendered object over the live one as an apply would, and can
// leave out any of the foreign fields: those that the render does not have.
type Merge struct {
	Rendered, Live *unstructured.Unstructured
	Ignored        ignore.Paths
}

// foreign is a field that only the live object has.
type foreign struct {
	path fieldtree.Path
	// steps is the field as the server's messages name it, such as spec, ports, [1].
	steps []string
	// parts are the fields or items inside it that could be left out on their own.
	parts []foreign
}

type merger struct {
	without map[fieldtree.Path]bool
	foreign []foreign
}

// location is a field of the merged object.
type location struct {
	foreign
	ours, others fieldtree.Tree
	ignored      ignore.Paths
}

// Whole returns the merged object with every foreign field.
func (m Merge) Whole() *unstructured.Unstructured {
	merged, _ := m.build(nil)
	return merged
}

// build returns the merged object, and the foreign fields that could be left out of it.
func (m Merge) build(without []foreign) (*unstructured.Unstructured, []foreign) {
	merging := merger{without: map[fieldtree.Path]bool{}}
	for _, field := range without {
		merging.without[field.path] = true
	}
	managers := m.Live.GetManagedFields()
	root := location{others: fieldtree.Others(managers), ignored: m.Ignored}
	root.ours, _ = fieldtree.Split(managers)
	return &unstructured.Unstructured{Object: merging.members(m.Rendered.Object, m.Live.Object, root)}, merging.foreign
}

func (m *merger) value(rendered, live any, at location) any {
	switch rendered := rendered.(type) {
	case map[string]any:
		// An atomic map is replaced, and shows as one that somebody owns whole.
		atomic := len(rendered) > 0 && (at.ours.OwnedWhole() && len(at.others) == 0 || at.others.OwnedWhole() && len(at.ours) == 0)
		if liveMembers, isMap := live.(map[string]any); isMap && !atomic {
			return m.members(rendered, liveMembers, at)
		}
	case []any:
		liveItems, _ := live.([]any)
		items := fieldtree.ItemsOf(at.ours, at.others)
		if at.ours == nil && at.others == nil {
			items = items.OrByName(liveItems)
		}
		if items.Keyed() {
			return m.items(rendered, liveItems, items, at)
		}
	}
	return rendered
}

func (m *merger) members(rendered, live map[string]any, at location) map[string]any {
	merged := maps.Clone(rendered)
	for _, key := range slices.Sorted(maps.Keys(live)) {
		inner := location{
			foreign: foreign{path: at.path.Member(key), steps: append(slices.Clone(at.steps), key)},
			ours:    at.ours["f:"+key], others: at.others["f:"+key], ignored: at.ignored.Member(key),
		}
		switch {
		case at.path == "" && key == "status":
			merged[key] = live[key]
		case rendered[key] != nil:
			merged[key] = m.value(rendered[key], live[key], inner)
		case m.stays(inner):
			merged[key] = m.foreignValue(live[key], inner)
		}
	}
	return merged
}

func (m *merger) items(rendered, live []any, items fieldtree.Items, at location) []any {
	locate := func(liveIndex, index int) location {
		name := items.Name(live[liveIndex])
		return location{
			foreign: foreign{path: at.path.Item(name), steps: append(slices.Clone(at.steps), fmt.Sprintf("[%d]", index))},
			ours:    items.Node(0, name), others: items.Node(1, name), ignored: at.ignored.Item(liveIndex),
		}
	}
	places, merged := items.Pair(rendered, live), slices.Clone(rendered)
	var before, after []any
	for index, item := range live {
		if slices.Contains(places, index) || !m.stays(locate(index, len(before)+len(merged)+len(after))) {
			continue
		}
		// What others put first, such as a mesh's init container, must stay first.
		if slices.ContainsFunc(places, func(place int) bool { return place >= 0 && place < index }) {
			after = append(after, item)
		} else {
			before = append(before, item)
		}
	}
	for index, place := range places {
		if place >= 0 {
			merged[index] = m.value(rendered[index], live[place], locate(place, len(before)+index))
		}
	}
	return slices.Concat(before, merged, after)
}

// foreignValue returns a foreign map or list without the parts that are left out, and notes its parts.
func (m *merger) foreignValue(live any, at location) any {
	last := len(m.foreign) - 1
	if last < 0 || m.foreign[last].path != at.path {
		return live
	}
	inner := merger{without: m.without}
	switch typed := live.(type) {
	case map[string]any:
		live = inner.members(map[string]any{}, typed, at)
	case []any:
		if items := fieldtree.ItemsOf(at.ours, at.others); items.Keyed() {
			live = inner.items(nil, typed, items, at)
		}
	}
	m.foreign[last].parts = inner.foreign
	return live
}

// stays decides about a field that the render does not have.
func (m *merger) stays(at location) bool {
	isItem := strings.HasPrefix(at.steps[len(at.steps)-1], "[")
	switch {
	case at.ignored.Whole() || len(at.ignored) > 0 && !isItem:
		return true
	case at.ours != nil && (isItem || len(at.others) == 0):
		// It has left the render. Of a map or list, only what others have added stays.
		return false
	case at.steps[0] == "metadata":
		return true
	}
	m.foreign = append(m.foreign, at.foreign)
	return !m.without[at.path]
}
