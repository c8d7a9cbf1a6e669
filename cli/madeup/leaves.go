package madeup

import (
	"maps"
	"slices"
)

// varyLeaves offers values in which the untyped keys that a template reads differ in form, as a name and a port do.
// The rounds of a search give them all the same form.
func (m *maker) varyLeaves(build func() any) {
	leaves := m.hints.Shape.leaves()
	if len(leaves) < 2 {
		return
	}
	m.forms = map[*Shape]any{}
	for _, leaf := range leaves {
		m.forms[leaf] = m.formsOf(leaf)[0]
	}
	m.offer(build())
	for _, leaf := range leaves {
		forms := m.formsOf(leaf)
		for _, form := range forms[1:] {
			m.forms[leaf] = form
			m.offer(build())
		}
		m.forms[leaf] = forms[0]
	}
	m.forms = nil
}

// formsOf returns the likeliest first.
func (m *maker) formsOf(leaf *Shape) []any {
	if leaf.Encoded {
		// The first has no name, since it may be printed beside one.
		return slices.Concat([]any{map[string]any{Key: m.hints.Word}}, compositesOf(m.hints.Word), []any{m.hints.Word})
	}
	return []any{m.hints.Word, int64(1), true}
}

// compositesOf returns a map and lists that hold a scalar.
func compositesOf(scalar any) []any {
	entry := map[string]any{Key: scalar, "name": scalar}
	return []any{entry, []any{scalar}, []any{entry}}
}

// leaves are the parts of a shape below which nothing is read.
func (s *Shape) leaves() (leaves []*Shape) {
	if s == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.Fields)) {
		leaves = append(leaves, s.Fields[name].leaves()...)
	}
	if leaves = append(leaves, s.Each.leaves()...); len(leaves) == 0 {
		return []*Shape{s}
	}
	return leaves
}
