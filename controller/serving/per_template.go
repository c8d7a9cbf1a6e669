package serving

import (
	"sync"

	"github.com/templet-io/templet/internal/object"
)

// perTemplate is shared by the passes of several Templates. Each has one pass at a time, so a value needs no lock.
type perTemplate[T any] struct {
	mu    sync.Mutex
	byKey map[object.Key]T
}

func (m *perTemplate[T]) get(template object.Key) T {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.byKey[template]
}

func (m *perTemplate[T]) set(template object.Key, value T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byKey == nil {
		m.byKey = map[object.Key]T{}
	}
	m.byKey[template] = value
}

func (m *perTemplate[T]) forget(template object.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byKey, template)
}
