package verbatim

import (
	"maps"
	"reflect"
	"weak"
)

const sweepEveryBytes = 8 << 20

// modelTable finds the model of a string by its address, so that an equal string of the template's own is not mistaken for it.
type modelTable struct {
	entries map[identity]modelEntry
	unswept int
}

type identity struct {
	address uintptr
	length  int
}

type modelEntry struct {
	model string
	// text is nil once the string is gone, and another may have its address.
	text weak.Pointer[byte]
}

func newModelTable() modelTable { return modelTable{entries: map[identity]modelEntry{}} }

func identify(text string) identity {
	return identity{address: reflect.ValueOf(text).Pointer(), length: len(text)}
}

func (t *modelTable) find(text string) (model string, found bool) {
	entry, found := t.entries[identify(text)]
	return entry.model, found && entry.text.Value() != nil
}

// remember takes a string that has its address to itself.
func (t *modelTable) remember(text, model string) {
	t.entries[identify(text)] = modelEntry{model: model, text: weak.Make((*byte)(reflect.ValueOf(text).UnsafePointer()))}
	// A loop that appends to a string would otherwise keep the model of every step.
	if t.unswept += len(model); t.unswept > sweepEveryBytes {
		t.unswept = 0
		maps.DeleteFunc(t.entries, func(_ identity, entry modelEntry) bool { return entry.text.Value() == nil })
	}
}
