package work

import "sync"

// States holds a T for each object of a kind.
type States[T any] struct {
	open  func(Key) *T
	close func(*T)

	// mu guards byKey, and is held while open and close run.
	mu    sync.Mutex
	byKey map[Key]*T
}

// NewStates returns States that make and end each T with these functions.
func NewStates[T any](open func(Key) *T, closeState func(*T)) *States[T] {
	return &States[T]{open: open, close: closeState, byKey: map[Key]*T{}}
}

// Of returns the state of an object while it exists, and drops it afterwards.
// Asking under the lock keeps a late worker from reviving what another dropped.
func (s *States[T]) Of(k Key, exists func() bool) *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := s.byKey[k]
	if !exists() {
		if delete(s.byKey, k); state != nil {
			s.close(state)
		}
		return nil
	}
	if state == nil {
		state = s.open(k)
		s.byKey[k] = state
	}
	return state
}
