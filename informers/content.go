package informers

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/object"
)

const (
	// smallContent is the size up to which keeping an object costs little more than knowing of it.
	smallContent = 4 << 10
	// watchesPerKind is how many sources of a kind get a watch of their own. Further ones share one of metadata.
	watchesPerKind = 8
)

func (h *Hub) trim(ref object.Ref, live *object.Live) *object.Live {
	if live.ContentSize() <= smallContent || h.wanted(ref, live) {
		return live
	}
	return live.WithoutContent()
}

func (h *Hub) newRendered(u *unstructured.Unstructured) *object.Live {
	return h.trim(object.RefTo(u), object.NewRenderedLive(u))
}

func versionOnly(u *unstructured.Unstructured) *object.Live {
	return &object.Live{UID: u.GetUID(), ResourceVersion: u.GetResourceVersion()}
}

// Whole is Rendered for a reader of the content. If the cache has dropped that, it asks the server once for each version.
func (s *Subscription) Whole(ref object.Ref) (*object.Live, error) {
	return s.withContent(s.renderedView(ref), ref, func(u *unstructured.Unstructured) *object.Live {
		if live := object.NewRenderedLive(u); live.InstanceUID != "" {
			return live
		}
		// It has left the watch, which would never take it out of the store.
		return nil
	})
}

// Uncached reads a rendered object from the server, for a reader that will not come again. It gives nil if there is none.
func (s *Subscription) Uncached(ctx context.Context, ref object.Ref) (*object.Live, error) {
	found, err := s.ask(ctx, ref, "")
	if len(found) == 0 {
		return nil, err
	}
	return object.NewRenderedLive(found[0]), nil
}

// Source returns one object, or nil. Among many of its kind, it asks the server once for each version.
func (s *Subscription) Source(ref object.Ref) (*object.Live, error) {
	return s.withContent(s.sourceView(ref), ref, object.NewLive)
}

func (s *Subscription) withContent(v view, ref object.Ref, convert func(*unstructured.Unstructured) *object.Live) (*object.Live, error) {
	live, err := v.get(keyOf(ref))
	if live == nil || live.ContentSize() > 0 {
		return live, err
	}
	return s.reread(v, ref, convert)
}

// reread asks the server, and leaves its answer in the cache.
func (s *Subscription) reread(v view, ref object.Ref, convert func(*unstructured.Unstructured) *object.Live) (live *object.Live, err error) {
	found, err := s.ask(s.hub.ctx, ref, "")
	if err = s.rereads.note(err, func() { s.notify(Change{}) }); len(found) == 0 {
		return nil, err
	}
	if live = convert(found[0]); live != nil {
		v.stream.read(&item[object.Live]{key: keyOf(ref), version: live.ResourceVersion, value: live})
	}
	return live, nil
}

// sourceView follows one object, or a list when ref has no name.
func (s *Subscription) sourceView(ref object.Ref) view {
	own, shared := sourceWatch(ref), watchKey{kind: ref.GVK(), metadataOnly: true}
	if own.name != "" && s.hub.isCrowded(own, shared) {
		// A grant may cover single names only.
		if v := s.view(shared, keyOf(ref)); !apierrors.IsForbidden(v.err) {
			return v
		}
	}
	return s.view(own, keyOf(ref))
}

// isCrowded keeps a source on the watch that it has.
func (h *Hub) isCrowded(own, shared watchKey) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watches[own] != nil || h.watches[shared] != nil {
		return h.watches[own] == nil
	}
	named := 0
	for key := range h.watches {
		if key.kind == own.kind && key.name != "" {
			named++
		}
	}
	return named >= watchesPerKind
}

// rereads follows the failures of a Subscription's own requests, whose end no watch announces.
type rereads struct {
	// mu guards the fields below.
	mu                        sync.Mutex
	failingSince, lastFailure time.Time
	retryIsDue                bool
}

// note has the reader woken to try again, once however many reads fail. As with
// a watch, the start of an outage counts as pending.
func (r *rereads) note(err error, wake func()) error {
	if err == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.lastFailure) > 2*refusalRetry {
		r.failingSince = time.Now()
	}
	r.lastFailure = time.Now()
	failingFor := time.Since(r.failingSince)
	if !r.retryIsDue {
		r.retryIsDue = true
		time.AfterFunc(min(max(failingFor/2, outageRetry), refusalRetry), func() {
			r.mu.Lock()
			r.retryIsDue = false
			r.mu.Unlock()
			wake()
		})
	}
	if failingFor < grace && !IsRefusal(err) {
		return object.ErrPending
	}
	return err
}
