package controller

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/informers"
)

// An instance may change its objects this often. Only one that feeds its own
// inputs, such as a list that holds what it renders, ever reaches the limit.
const (
	applyBurst = 100
	applyRate  = rate.Limit(1)
)

// instanceState is what the controller remembers of an instance. None of it is
// needed after a restart.
type instanceState struct {
	rendered, inputs *informers.Subscription

	// writing is held while the status is written, and never while rendering or applying.
	writing sync.Mutex
	// restUntil spaces out the writes of a very large status. Writing guards it.
	restUntil time.Time
	// unsure is set by a write that failed but may have landed. Writing guards it.
	unsure bool

	// Only the apply queue uses this, and it has one worker on a key at a time.
	applying applyMemory
}

type applyMemory struct {
	uid      types.UID
	renders  renderMemory
	contests contests
	pace     *rate.Limiter
	// definedKindAt is when the instance last applied a CRD.
	definedKindAt time.Time
}

func (c *controller) newInstanceState(k key) *instanceState {
	return &instanceState{
		rendered: c.hub.Subscribe(func(change informers.Change) { c.renderedChanged(k, change) }),
		inputs:   c.hub.Subscribe(func(informers.Change) { c.applyQueue.Add(k) }),
	}
}

func (s *instanceState) close() {
	s.rendered.Close()
	s.inputs.Close()
}

// memoryOf starts afresh for a new instance of an old name.
func (s *instanceState) memoryOf(uid types.UID) *applyMemory {
	if s.applying.uid != uid {
		s.applying = applyMemory{uid: uid, pace: rate.NewLimiter(applyRate, applyBurst)}
	}
	return &s.applying
}

type templateState struct {
	inputs  *informers.Subscription
	renders renderMemory
	// passed is the digest of the last dry run that succeeded.
	passed string
}

func (c *controller) newTemplateState(k key) *templateState {
	return &templateState{inputs: c.hub.Subscribe(func(informers.Change) { c.templateQueue.Add(k) })}
}

func (s *templateState) close() { s.inputs.Close() }

// states holds a T for each object of a kind.
type states[T any] struct {
	open  func(key) *T
	close func(*T)

	mu    sync.Mutex
	byKey map[key]*T
}

func newStates[T any](open func(key) *T, closeState func(*T)) *states[T] {
	return &states[T]{open: open, close: closeState, byKey: map[key]*T{}}
}

// of returns the state of an object while it exists, and drops it afterwards.
// Asking under the lock keeps a late worker from reviving what another dropped.
func (s *states[T]) of(k key, exists func() bool) *T {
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

func (c *controller) instanceState(k key) *instanceState {
	return c.instanceStates.of(k, func() bool { return c.instances.Get(k) != nil })
}
