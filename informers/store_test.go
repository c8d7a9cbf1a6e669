package informers

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func emptyStore() *store[string] {
	return &store[string]{items: map[types.NamespacedName]*item[string]{}}
}

// versionOf returns an item whose value is its version.
func versionOf(name, version string) *item[string] {
	return &item[string]{key: types.NamespacedName{Name: name}, version: version, value: &version}
}

func text(value *string) string {
	if value == nil {
		return "absent"
	}
	return *value
}

type action func(*store[string]) (taken bool)

func event(name, version string) action {
	return func(s *store[string]) bool { _, news := s.deliver(versionOf(name, version), false); return news }
}

func deletion(version string) action {
	return func(s *store[string]) bool { _, news := s.deliver(versionOf("a", version), true); return news }
}

func answer(version string) action {
	return func(s *store[string]) bool { _, taken := s.write(versionOf("a", version)); return taken }
}

func listed(version string) action {
	return func(s *store[string]) bool { s.advance(version); return false }
}

func relisting(s *store[string]) bool { s.expectList(); return false }

func TestStoreKeepsTheNewestVersion(t *testing.T) {
	for _, test := range []struct {
		name    string
		actions []action
		// taken is about the last action, and holds about the object "a".
		taken bool
		holds string
	}{
		{"a new object is news", []action{event("a", "5")}, true, "5"},
		{"a relisted object is not", []action{event("a", "5"), event("a", "5")}, false, "5"},
		{"an answer is visible before its event", []action{event("a", "5"), answer("7")}, true, "7"},
		{"versions compare as numbers", []action{event("a", "9"), answer("10")}, true, "10"},
		{"the event of our own write is not news", []action{answer("7"), event("a", "7")}, false, "7"},
		{"an older event does not undo a write", []action{answer("7"), event("a", "6")}, false, "7"},
		{"a later list does", []action{answer("7"), relisting, event("a", "6")}, true, "6"},
		{"but not one that began before the answer", []action{relisting, answer("7"), event("a", "6")}, false, "7"},
		{"a newer event replaces a write", []action{answer("7"), event("a", "8")}, true, "8"},
		{"a late answer does not undo an event", []action{event("a", "8"), answer("7")}, false, "8"},
		{"a late answer does not undo another", []action{answer("8"), answer("7")}, false, "8"},
		{"a late answer does not revive an object", []action{event("a", "7"), deletion("8"), answer("7")}, false, "absent"},
		{"nor one that a list lacked", []action{listed("9"), answer("7")}, false, "absent"},
		{"the position never goes back", []action{listed("9"), listed("3"), event("b", "4"), answer("7")}, false, "absent"},
		{"another object's event does not hide an update", []action{event("a", "5"), event("b", "9"), answer("7")}, true, "7"},
		{"an old deletion spares what we created since", []action{event("a", "5"), answer("7"), deletion("6")}, false, "7"},
		{"a later deletion removes it", []action{answer("7"), deletion("8")}, true, "absent"},
		{"the deletion of an unknown object is not news", []action{deletion("8")}, false, "absent"},
		{"a restored server may go back", []action{answer("7"), event("a", "7"), event("a", "4")}, true, "4"},
		{"opaque versions follow the watch", []action{event("a", "y"), event("a", "x")}, true, "x"},
		{"and ignore answers", []action{event("a", "x"), answer("y")}, false, "x"},
		{"every event without a version is news", []action{event("a", ""), event("a", "")}, true, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := emptyStore()
			var taken bool
			for _, act := range test.actions {
				taken = act(s)
			}
			if holds := text(s.get(types.NamespacedName{Name: "a"})); taken != test.taken || holds != test.holds {
				t.Errorf("taken = %t and the store holds %q, want %t and %q", taken, holds, test.taken, test.holds)
			}
		})
	}
}

func TestStoreGivesThePreviousValue(t *testing.T) {
	s := emptyStore()
	created, _ := s.deliver(versionOf("a", "5"), false)
	written, _ := s.write(versionOf("a", "6"))
	updated, _ := s.deliver(versionOf("a", "7"), false)
	deleted, _ := s.deliver(versionOf("a", "8"), true)
	got, want := []string{text(created), text(written), text(updated), text(deleted)}, []string{"absent", "5", "6", "7"}
	if !slices.Equal(got, want) {
		t.Errorf("previous values are %q, want %q", got, want)
	}
}

func TestSweepTellsWritesFromEvents(t *testing.T) {
	s := emptyStore()
	event("b", "5")(s)
	answer("6")(s)
	removed := s.sweep(func(candidate *item[string]) bool { return !candidate.written })
	if len(removed) != 1 || removed[0].key.Name != "b" {
		t.Errorf("removed %v, want b alone", removed)
	}
	var left []string
	s.each(func(key types.NamespacedName, _ *string) { left = append(left, key.Name) })
	if !slices.Equal(left, []string{"a"}) {
		t.Errorf("%q are left, want a alone", left)
	}
}
