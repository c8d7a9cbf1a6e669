package informers

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/templet-io/templet/internal/object"
)

// Subscription reads from the Hub, and is told when anything that it has read
// changes. No read waits for a cache: one that has not synced gives object.ErrPending.
type Subscription struct {
	hub    *Hub
	notify func(Change)
	// interests says whether each was read since Begin. It is nil once closed.
	interests map[interest]bool
	rereads   rereads
}

type interest struct {
	watch  *sharedWatch
	object types.NamespacedName
}

// Subscribe returns a Subscription. Notify must not block.
func (h *Hub) Subscribe(notify func(Change)) *Subscription {
	return &Subscription{hub: h, notify: notify, interests: map[interest]bool{}}
}

// Begin starts a round of reads.
func (s *Subscription) Begin() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	for i := range s.interests {
		s.interests[i] = false
	}
}

// End forgets everything that was not read since Begin.
func (s *Subscription) End() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	for i, read := range s.interests {
		if !read {
			delete(s.interests, i)
			s.hub.release(s, i)
		}
	}
}

// Close forgets everything. Later reads stay pending.
func (s *Subscription) Close() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	for i := range s.interests {
		s.hub.release(s, i)
	}
	s.interests = nil
}

// follow registers an interest before the read that it covers, so that no change is missed.
func (s *Subscription) follow(key watchKey, target types.NamespacedName) (shared *sharedWatch, isNew bool) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	if s.interests == nil {
		return nil, false
	}
	i := interest{watch: s.hub.acquire(key), object: target}
	_, known := s.interests[i]
	if s.interests[i] = true; !known {
		i.watch.dependants[target] = append(i.watch.dependants[target], s)
	}
	return i.watch, !known
}

// view is a watch as one read finds it.
type view struct {
	stream *stream[object.Live]
	err    error
	isNew  bool
}

// view follows a target, in its own namespace if the cluster-wide watch is forbidden.
func (s *Subscription) view(key watchKey, target types.NamespacedName) view {
	shared, isNew := s.follow(key, target)
	if shared == nil {
		return view{stream: &stream[object.Live]{}, err: object.ErrPending}
	}
	err := shared.stream.status().unavailable()
	if apierrors.IsForbidden(err) && key.namespace == "" && target.Namespace != "" {
		key.namespace = target.Namespace
		return s.view(key, target)
	}
	if errors.Is(err, object.ErrUnknownKind) {
		// The watch is a moment behind a new CRD. An object that was just created must not count as missing.
		if _, unserved := s.hub.kinds.resource(key.kind); unserved == nil {
			shared.stream.poke()
			err = object.ErrPending
		}
	}
	return view{stream: shared.stream, err: err, isNew: isNew}
}

func (v view) get(key types.NamespacedName) (*object.Live, error) {
	live := v.stream.get(key)
	if v.err == nil || live != nil && errors.Is(v.err, object.ErrPending) {
		return live, nil
	}
	return nil, v.err
}

func keyOf(ref object.Ref) types.NamespacedName {
	return types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
}

func (s *Subscription) renderedView(ref object.Ref) view {
	return s.view(watchKey{kind: ref.GVK(), rendered: true}, keyOf(ref))
}

// Rendered returns an object that carries our label. Nil does not prove that
// there is no object: it may have lost the label.
func (s *Subscription) Rendered(ref object.Ref) (*object.Live, error) {
	return s.renderedView(ref).get(keyOf(ref))
}

// Applied takes over the server's answer to an apply, so that Rendered gives it
// even before the watch does.
func (s *Subscription) Applied(ref object.Ref, answer *unstructured.Unstructured) *object.Live {
	live := object.NewRenderedLive(answer)
	if v := s.renderedView(ref); v.stream.convert != nil {
		v.stream.write(&item[object.Live]{key: keyOf(ref), version: live.ResourceVersion, value: s.hub.trim(ref, live)})
	}
	return live
}

// Resource says how a kind is served. If it is not, the Subscription is told
// when that may have changed.
func (s *Subscription) Resource(kind schema.GroupVersionKind) (object.Resource, error) {
	if resource, err := s.hub.kinds.resource(kind); err == nil {
		return resource, nil
	}
	s.follow(watchKey{kind: schema.GroupVersionKind{Group: kind.Group}}, types.NamespacedName{})
	return s.hub.kinds.resource(kind)
}

// AnyResource asks the server afresh, and accepts any version of the kind.
func (s *Subscription) AnyResource(kind schema.GroupVersionKind) (object.Resource, error) {
	return s.hub.kinds.anyResource(kind)
}

func namespaceWatch() watchKey {
	return watchKey{kind: schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}}
}

// Namespace returns a Namespace, or nil.
func (s *Subscription) Namespace(name string) (*object.Live, error) {
	key := types.NamespacedName{Name: name}
	return s.view(namespaceWatch(), key).get(key)
}

// Named returns one object from a watch of its own, or nil.
func (s *Subscription) Named(ref object.Ref) (*object.Live, error) {
	return s.view(sourceWatch(ref), keyOf(ref)).get(keyOf(ref))
}

// sourceWatch picks the watch for one object, or for a list when ref has no name.
func sourceWatch(ref object.Ref) watchKey {
	key := watchKey{kind: ref.GVK(), namespace: ref.Namespace, name: ref.Name}
	if key.kind == namespaceWatch().kind {
		return namespaceWatch()
	}
	return key
}
