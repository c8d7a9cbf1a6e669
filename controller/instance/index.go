package instance

import (
	"maps"
	"slices"
	"sync"

	"github.com/templet-io/templet/internal/object"
)

// index finds instances by what they refer to, whether or not that exists. Its zero value is empty.
type index[Target comparable] struct {
	// mu guards the maps.
	mu       sync.Mutex
	byTarget map[Target]map[object.Key]struct{}
	targets  map[object.Key][]Target
}

// set replaces what an instance refers to, and returns what that was.
func (x *index[Target]) set(instance object.Key, targets ...Target) (previous []Target) {
	x.mu.Lock()
	defer x.mu.Unlock()
	previous = x.targets[instance]
	delete(x.targets, instance)
	for _, target := range previous {
		if delete(x.byTarget[target], instance); len(x.byTarget[target]) == 0 {
			delete(x.byTarget, target)
		}
	}
	for _, target := range targets {
		x.insert(instance, target)
	}
	return previous
}

func (x *index[Target]) add(instance object.Key, target Target) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.insert(instance, target)
}

// insert needs x.mu.
func (x *index[Target]) insert(instance object.Key, target Target) {
	if x.byTarget == nil {
		x.byTarget, x.targets = map[Target]map[object.Key]struct{}{}, map[object.Key][]Target{}
	}
	if x.byTarget[target] == nil {
		x.byTarget[target] = map[object.Key]struct{}{}
	}
	if _, known := x.byTarget[target][instance]; !known {
		x.byTarget[target][instance], x.targets[instance] = struct{}{}, append(x.targets[instance], target)
	}
}

func (x *index[Target]) of(target Target) []object.Key {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.AppendSeq(make([]object.Key, 0, len(x.byTarget[target])), maps.Keys(x.byTarget[target]))
}
