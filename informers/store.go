// Package informers decides what is watched and for whom, and answers reads from those caches.
package informers

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/templet-io/templet/internal/leanjson"
)

// store holds the newest known version of some objects. It outlives any one
// informer, and it takes the answers to our own writes, so that a pass never
// acts on a state older than the one it left behind.
type store[T any] struct {
	convert func(*unstructured.Unstructured) *T

	// mu guards items and position.
	mu    sync.RWMutex
	items map[types.NamespacedName]*item[T]
	// position is the newest resourceVersion that the watch has delivered.
	position string
}

type item[T any] struct {
	key     types.NamespacedName
	version string
	value   *T
	// written is set until the watch has caught up with our own write.
	written bool
}

// GetObjectMeta lets an informer key the item.
func (i *item[T]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.key.Namespace, Name: i.key.Name, ResourceVersion: i.version}
}

func (s *store[T]) newItem(u *unstructured.Unstructured) *item[T] {
	next := &item[T]{key: types.NamespacedName{Namespace: u.GetNamespace(), Name: u.GetName()}, version: u.GetResourceVersion()}
	if next.value = s.known(next); next.value == nil {
		next.value = s.convert(leanjson.Whole(u))
	}
	return next
}

// known saves converting our own write twice, once from its answer and once from its event.
func (s *store[T]) known(next *item[T]) *T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if current := s.items[next.key]; current != nil && current.version == next.version && newer(next.version, "") {
		return current.value
	}
	return nil
}

func (i *item[T]) get() *T {
	if i == nil {
		return nil
	}
	return i.value
}

// newer is false for the versions of a server that does not count them.
func newer(version, than string) bool {
	if than == "" {
		than = "1"
	}
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order > 0
}

func (s *store[T]) get(key types.NamespacedName) *T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.items[key].get()
}

func (s *store[T]) each(visit func(types.NamespacedName, *T)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for key, item := range s.items {
		visit(key, item.value)
	}
}

// deliver takes a watch event, and reports whether it is news.
func (s *store[T]) deliver(next *item[T], deleted bool) (previous *T, news bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if newer(next.version, s.position) {
		s.position = next.version
	}
	current := s.items[next.key]
	switch {
	case current != nil && current.written && newer(current.version, next.version):
		return nil, false
	case deleted:
		delete(s.items, next.key)
		return current.get(), current != nil
	}
	s.items[next.key] = next
	return current.get(), current == nil || current.version != next.version || next.version == ""
}

// write takes the server's answer to a request, unless the watch is already past it.
func (s *store[T]) write(next *item[T]) (previous *T, taken bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := s.items[next.key]
	if !newer(next.version, s.position) && current == nil || current != nil && !newer(next.version, current.version) {
		return nil, false
	}
	next.written = true
	s.items[next.key] = next
	return current.get(), true
}

// expectList lets the list that is about to be asked for win over our earlier writes. It has seen them all, unless the server has lost them.
func (s *store[T]) expectList() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, item := range s.items {
		item.written = false
	}
}

// forgetVersions has the next list convert every object anew, and tell of it.
func (s *store[T]) forgetVersions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, known := range s.items {
		s.items[key] = &item[T]{key: key, value: known.value}
	}
}

// refill replaces the value of a version that the store has.
func (s *store[T]) refill(next *item[T]) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := s.items[next.key]
	if current == nil || current.version != next.version {
		return false
	}
	next.written, s.items[next.key] = current.written, next
	return true
}

// shrink replaces a value with a smaller form of the same version.
func (s *store[T]) shrink(key types.NamespacedName, smaller func(*T) *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if current := s.items[key]; current != nil {
		s.items[key] = &item[T]{key: key, version: current.version, value: smaller(current.value), written: current.written}
	}
}

// sweep removes and returns the items that are gone.
func (s *store[T]) sweep(gone func(*item[T]) bool) (removed []*item[T]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, item := range s.items {
		if gone(item) {
			delete(s.items, key)
			removed = append(removed, item)
		}
	}
	return removed
}

func (s *store[T]) advance(position string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if newer(position, s.position) {
		s.position = position
	}
}
