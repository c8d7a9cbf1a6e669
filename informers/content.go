package informers

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/object"
)

const (
	// smallContent is the size up to which keeping an object costs little more than knowing of it.
	smallContent = 4 << 10
	// watchesPerKind is how many sources of a kind get a watch of their own. Further ones share one of metadata.
	watchesPerKind = 8
)

// KeepContent makes the Hub drop the content of large rendered objects unless
// wanted says that it will be read. Call it before the first read.
func (h *Hub) KeepContent(wanted func(object.Ref, *object.Live) bool) { h.wanted = wanted }

func (h *Hub) trim(ref object.Ref, live *object.Live) *object.Live {
	if h.wanted == nil || live.ContentSize() <= smallContent || h.wanted(ref, live) {
		return live
	}
	return live.WithoutContent()
}

func (h *Hub) newRendered(u *unstructured.Unstructured) *object.Live {
	ref := object.Ref{APIVersion: u.GetAPIVersion(), Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}
	return h.trim(ref, object.NewRenderedLive(u))
}

func versionOnly(u *unstructured.Unstructured) *object.Live {
	return &object.Live{UID: u.GetUID(), ResourceVersion: u.GetResourceVersion()}
}

// Whole is Rendered for a reader of the content. It asks the server if the cache has dropped that.
func (s *Subscription) Whole(ref object.Ref) (*object.Live, error) {
	v := s.renderedView(ref)
	live, err := v.get(keyOf(ref))
	if live == nil || live.ContentSize() > 0 {
		return live, err
	}
	answer, err := s.reread(ref)
	if answer == nil {
		return nil, err
	}
	live = object.NewRenderedLive(answer)
	if live.InstanceUID == "" {
		// It has left the watch, which would never take it out of the store.
		return nil, nil
	}
	v.stream.read(&item[object.Live]{key: keyOf(ref), version: live.ResourceVersion, value: s.hub.trim(ref, live)})
	return live, nil
}

// Source returns one object, or nil. Among many of its kind, it asks the server once for each version.
func (s *Subscription) Source(ref object.Ref) (*object.Live, error) {
	v := s.sourceView(ref)
	live, err := v.get(keyOf(ref))
	if live == nil || live.ContentSize() > 0 {
		return live, err
	}
	answer, err := s.reread(ref)
	if answer == nil {
		return nil, err
	}
	live = object.NewLive(answer)
	v.stream.read(&item[object.Live]{key: keyOf(ref), version: live.ResourceVersion, value: live})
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
	return h.watches[own] == nil && (h.watches[shared] != nil || h.namedWatches[own.kind] >= watchesPerKind)
}

// reread gives nil for an object that is gone. No watch announces the end of a failure, so the reader is woken to try again.
func (s *Subscription) reread(ref object.Ref) (*unstructured.Unstructured, error) {
	resource, err := s.Resource(ref.GVK())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(s.hub.ctx, readTimeout)
	defer cancel()
	answer, err := s.hub.clients.Dynamic.Resource(resource.GroupVersionResource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err == nil {
		return answer, nil
	}
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	delay := outageRetry
	if IsRefusal(err) {
		delay = refusalRetry
	}
	time.AfterFunc(delay, func() { s.notify(Change{}) })
	return nil, explain(err, resource, "")
}
