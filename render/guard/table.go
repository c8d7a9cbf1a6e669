package guard

import (
	"hash/maphash"
	"reflect"
	"strings"
	"weak"
)

const (
	largeShadowBytes = 1 << 10
	sweepEveryBytes  = 8 << 20
)

// shadowTable finds the shadow of a string. It is keyed by address as well as
// content: the output of toYaml can equal an untrusted string, and must not be
// mistaken for it.
type shadowTable struct {
	seed    maphash.Seed
	entries map[identity]shadowEntry
	// large points to the strings with large shadows. A loop that appends to a
	// string would otherwise keep the shadow of every step.
	large   map[identity]weak.Pointer[byte]
	unswept int
}

type identity struct {
	address uintptr
	hash    uint64
}

type shadowEntry struct {
	shadow string
	origin int
}

func newShadowTable() shadowTable {
	return shadowTable{seed: maphash.MakeSeed(), entries: map[identity]shadowEntry{}, large: map[identity]weak.Pointer[byte]{}}
}

func (t *shadowTable) identify(text string) identity {
	return identity{address: reflect.ValueOf(text).Pointer(), hash: maphash.String(t.seed, text)}
}

func (t *shadowTable) find(text string) (shadowEntry, bool) {
	entry, found := t.entries[t.identify(text)]
	return entry, found
}

// remember returns a copy of text that has the given shadow.
func (t *shadowTable) remember(text, shadow string, origin int) string {
	if text == "" || text == shadow {
		return text
	}
	text = strings.Clone(text)
	id := t.identify(text)
	t.entries[id] = shadowEntry{shadow: shadow, origin: origin}
	delete(t.large, id)
	if len(shadow) >= largeShadowBytes {
		t.large[id] = weak.Make((*byte)(reflect.ValueOf(text).UnsafePointer()))
		if t.unswept += len(shadow); t.unswept > sweepEveryBytes {
			t.sweep()
		}
	}
	return text
}

func (t *shadowTable) sweep() {
	t.unswept = 0
	for id, text := range t.large {
		if text.Value() == nil {
			delete(t.large, id)
			delete(t.entries, id)
		}
	}
}
