package informers

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

// reopenWithin tells a watch that timed out, which is reopened at once, from one
// that broke, after which an informer sleeps for 800 ms or more.
const reopenWithin = 250 * time.Millisecond

// A streaming list must bring minStreamed objects in each streamWithin. Some servers accept one and never say that it has ended.
const (
	streamWithin = 4 * time.Second
	minStreamed  = 20
)

const (
	// pageSize bounds what a plain list holds at once of objects that are not condensed yet.
	pageSize = 100
	// condensedField is where a listed object carries its condensed form through the informer.
	condensedField = "condensed"
)

var (
	errWatchEnded     = errors.New("the watch was cut off")
	errStreamingStuck = errors.New("the streaming list did not end")
)

// probe is the client of one informer. It sees what the informer does not
// report: that a watch is open, and every way in which it stops being so.
type probe struct {
	client dynamic.Interface
	fail   func(error)
	// watching is closed once the server has accepted a watch.
	watching chan struct{}
	opened   sync.Once
	// mayStream is unset once a streaming list got stuck. Streaming is set while one is open.
	mayStream bool
	streaming atomic.Bool
	// condense gives an object the form that the informer keeps. Received counts its calls.
	condense func(*unstructured.Unstructured) any
	received atomic.Int64

	// mu guards reopen, which fails the informer unless another request comes in time.
	mu     sync.Mutex
	reopen *time.Timer
}

func (p *probe) Resource(resource schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return probedResource{NamespaceableResourceInterface: p.client.Resource(resource), probe: p}
}

func (p *probe) transform(received any) (any, error) {
	u, isRaw := received.(*unstructured.Unstructured)
	if !isRaw {
		return received, nil
	}
	if listed, done := u.Object[condensedField].(condensed); done {
		return listed.value, nil
	}
	p.received.Add(1)
	return p.condense(u), nil
}

// condensed is a type that no decoded object has.
type condensed struct{ value any }

// condensePage lets go of a page's objects. An informer would hold all pages before it transforms any.
func (p *probe) condensePage(page *unstructured.UnstructuredList) {
	for i := range page.Items {
		u := &page.Items[i]
		stub := unstructured.Unstructured{Object: map[string]any{}}
		stub.SetNamespace(u.GetNamespace())
		stub.SetName(u.GetName())
		stub.SetResourceVersion(u.GetResourceVersion())
		stub.Object[condensedField] = condensed{p.condense(u)}
		page.Items[i] = stub
	}
}

// awaitList reports whether the first list has ended. It fails the informer if a streaming one gets stuck.
func (p *probe) awaitList(ctx context.Context, synced <-chan struct{}) bool {
	for {
		before := p.received.Load()
		select {
		case <-synced:
			return ctx.Err() == nil
		case <-ctx.Done():
			return false
		case <-time.After(streamWithin):
			// Some changes trickle in on a stream that is stuck, too.
			if p.streaming.Load() && p.received.Load()-before < minStreamed {
				p.fail(errStreamingStuck)
			}
		}
	}
}

func (p *probe) expectRequest(expected bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reopen != nil {
		p.reopen.Stop()
	}
	if expected {
		p.reopen = time.AfterFunc(reopenWithin, func() { p.fail(errWatchEnded) })
	}
}

type probedResource struct {
	dynamic.NamespaceableResourceInterface
	probe *probe
}

func (r probedResource) Namespace(namespace string) dynamic.ResourceInterface {
	return probedNamespace{ResourceInterface: r.NamespaceableResourceInterface.Namespace(namespace), probe: r.probe}
}

type probedNamespace struct {
	dynamic.ResourceInterface
	probe *probe
}

func (r probedNamespace) List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	r.probe.expectRequest(false)
	// "0" accepts any age, and a lagging server could take outputs back in time.
	if options.ResourceVersion == "0" {
		options.ResourceVersion = ""
	}
	if options.Limit > 0 {
		options.Limit = pageSize
	}
	list, err := r.ResourceInterface.List(ctx, options)
	if err != nil {
		r.probe.fail(err)
		return nil, err
	}
	r.probe.condensePage(list)
	return list, nil
}

func (r probedNamespace) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	r.probe.expectRequest(false)
	if options.SendInitialEvents != nil && !r.probe.mayStream {
		return nil, apierrors.NewBadRequest("streaming lists are not used with this server")
	}
	events, err := r.ResourceInterface.Watch(ctx, options)
	if r.probe.streaming.Store(err == nil && options.SendInitialEvents != nil); err == nil {
		r.probe.opened.Do(func() { close(r.probe.watching) })
		return &probedWatch{Interface: events, probe: r.probe}, nil
	}
	// A server without streaming lists refuses this one, and the informer lists instead.
	streamingRefused := options.SendInitialEvents != nil &&
		(apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsInternalError(err))
	if !streamingRefused {
		r.probe.fail(err)
	}
	return nil, err
}

type probedWatch struct {
	watch.Interface
	probe *probe
	once  sync.Once
}

func (w *probedWatch) Stop() {
	w.Interface.Stop()
	w.once.Do(func() { w.probe.expectRequest(true) })
}
