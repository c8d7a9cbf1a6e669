package informers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
)

const (
	firstRetry = 100 * time.Millisecond
	// outageRetry is short because every output waits for it.
	outageRetry = 2 * time.Second
	// refusalRetry is how long a missing grant or kind can go unnoticed once it is there.
	refusalRetry = 15 * time.Second
	syncTimeout  = 2 * time.Minute
	// settleDelay is ample for the events that were queued when an informer synced.
	settleDelay = time.Second
)

var (
	errSyncTimeout = errors.New("the cache did not sync in time")
	errRelist      = errors.New("a new list was asked for")
)

// stream keeps a store filled. An informer hides its failures and backs off for
// up to a minute, so the stream ends it at the first one and starts another.
type stream[T any] struct {
	store[T]
	client    dynamic.Interface
	resource  func() (schema.GroupVersionResource, error)
	namespace string
	selectors metav1.ListOptions
	log       klog.Logger
	// verbs are those that a refusal asks for.
	verbs string

	// changed gets nil for an object that was, or now is, absent.
	changed func(key types.NamespacedName, previous, next *T)
	// answersChanged is called when reads start or stop failing.
	answersChanged func()
	// needed can put off the retry of a refused watch.
	needed func() bool
	// vanished is called when the server no longer knows the resource.
	vanished func()
	poked    chan struct{}
	// interrupt ends the informer that is running.
	interrupt atomic.Pointer[context.CancelCauseFunc]

	// relistAt is set while a new list is due.
	relistAt atomic.Pointer[time.Time]
	// resumed is set while the stream is suspended.
	resumed atomic.Pointer[chan struct{}]

	// telling is held from a change of the store until changed has returned, so
	// that news from the watch and from a read is told in the order it was taken.
	telling sync.Mutex

	// listsPlainly is set for good once a streaming list got stuck. Only run uses it.
	listsPlainly bool

	// healthMu guards health.
	healthMu sync.RWMutex
	health   health
}

func (s *stream[T]) init() {
	s.items, s.poked, s.health.state = map[types.NamespacedName]*item[T]{}, make(chan struct{}, 1), StateSyncing
	s.verbs = rbac.ReadVerbs
}

func (s *stream[T]) status() health {
	s.healthMu.RLock()
	defer s.healthMu.RUnlock()
	return s.health
}

// poke makes a failed stream try again now.
func (s *stream[T]) poke() {
	select {
	case s.poked <- struct{}{}:
	default:
	}
}

// recheck follows a change of the kind's definition. The server keeps a watch
// open for some seconds after it has stopped serving the kind.
func (s *stream[T]) recheck() {
	if s.status().state != StateActive {
		s.poke()
	} else if _, err := s.resource(); errors.Is(err, object.ErrUnknownKind) {
		(*s.interrupt.Load())(err)
	}
}

func (s *stream[T]) relist(after time.Duration) {
	s.relistAt.Store(new(time.Now().Add(after)))
	s.endAttempt()
	if s.status().state != StateActive {
		s.poke()
	}
}

func (s *stream[T]) suspend() (resume func()) {
	resumed := make(chan struct{})
	s.resumed.Store(&resumed)
	s.endAttempt()
	return func() {
		s.resumed.CompareAndSwap(&resumed, nil)
		close(resumed)
	}
}

func (s *stream[T]) endAttempt() {
	if interrupt := s.interrupt.Load(); interrupt != nil {
		(*interrupt)(errRelist)
	}
}

// awaitRelist waits until the next list may be made, and reports whether one was asked for.
func (s *stream[T]) awaitRelist(ctx context.Context) (asked bool) {
	if resumed := s.resumed.Load(); resumed != nil {
		await(ctx, *resumed)
	}
	for at := s.relistAt.Swap(nil); at != nil && await(ctx, time.After(time.Until(*at))); at = s.relistAt.Swap(nil) {
		s.forgetVersions()
		asked = true
	}
	return asked
}

func (s *stream[T]) run(ctx context.Context) {
	for delay := firstRetry; ; delay *= 2 {
		if s.awaitRelist(ctx) {
			delay = firstRetry
		}
		started := time.Now()
		err := s.attempt(ctx)
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, errRelist) {
			delay = firstRetry
			continue
		}
		if errors.Is(err, errStreamingStuck) {
			s.log.Info("Falling back to plain lists", "err", err)
			s.listsPlainly = true
			continue
		}
		if s.status().state == StateActive && time.Since(started) > outageRetry {
			delay = firstRetry
		}
		if apierrors.IsNotFound(err) && s.vanished != nil {
			s.vanished()
		}
		refused := s.fail(err)
		if delay = min(delay, refusalRetry); !refused {
			delay = min(delay, outageRetry)
		}
		s.pause(ctx, delay, refused)
	}
}

func (s *stream[T]) pause(ctx context.Context, delay time.Duration, refused bool) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.poked:
			return
		case <-time.After(wait.Jitter(delay, 0.2)):
			if !refused || s.needed == nil || s.needed() {
				return
			}
			delay = refusalRetry
		}
	}
}

// fail reports whether err counts as a refusal.
func (s *stream[T]) fail(err error) (refused bool) {
	s.setHealth(func(h *health) {
		if h.brokenSince.IsZero() {
			s.log.V(1).Info("Watch interrupted", "err", err)
		}
		refused = h.fail(err, time.Now())
	})
	return refused
}

func (s *stream[T]) setHealth(change func(*health)) {
	s.healthMu.Lock()
	before := s.health
	change(&s.health)
	after := s.health
	s.healthMu.Unlock()
	if fmt.Sprint(before.unavailable()) == fmt.Sprint(after.unavailable()) {
		return
	}
	if after.err != nil {
		s.log.Info("Watch failed", "err", after.err)
	} else if before.err != nil {
		s.log.Info("Watch recovered")
	}
	s.answersChanged()
}

// attempt runs one informer until it fails.
func (s *stream[T]) attempt(ctx context.Context) error {
	resource, err := s.resource()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	if s.interrupt.Store(&stop); s.relistAt.Load() != nil || s.resumed.Load() != nil {
		stop(errRelist)
		return errRelist
	}
	s.expectList()
	probe := &probe{
		client: s.client, fail: stop, mayStream: !s.listsPlainly, watching: make(chan struct{}),
		condense: func(u *unstructured.Unstructured) any { return s.newItem(u) },
	}
	informer, synced, err := s.newInformer(probe, resource)
	if err != nil {
		stop(err)
		return err
	}
	var running sync.WaitGroup
	// The informer's own log would repeat each failure at every retry.
	running.Go(func() { informer.RunWithContext(klog.NewContext(ctx, logr.Discard())) })
	defer running.Wait()

	timeout := time.AfterFunc(syncTimeout, func() { stop(errSyncTimeout) })
	ready := probe.awaitList(ctx, synced) && await(ctx, probe.watching)
	timeout.Stop()
	if ready {
		s.reconcile(ctx, informer)
	}
	<-ctx.Done()
	return rbac.WithRule(context.Cause(ctx), resource.GroupResource(), s.verbs)
}

func await[E any](ctx context.Context, event <-chan E) bool {
	select {
	case <-event:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

func (s *stream[T]) newInformer(client *probe, resource schema.GroupVersionResource) (cache.SharedIndexInformer, <-chan struct{}, error) {
	informer := dynamicinformer.NewFilteredDynamicInformer(client, resource, s.namespace, 0, nil, func(options *metav1.ListOptions) {
		options.LabelSelector, options.FieldSelector = s.selectors.LabelSelector, s.selectors.FieldSelector
	}).Informer()
	if err := informer.SetTransform(client.transform); err != nil {
		return nil, nil, err
	}
	handler, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(received any) { s.handle(received, false) },
		UpdateFunc: func(_, received any) { s.handle(received, false) },
		DeleteFunc: func(received any) { s.handle(received, true) },
	})
	if err != nil {
		return nil, nil, err
	}
	return informer, handler.HasSyncedChecker().Done(), nil
}

func (s *stream[T]) handle(received any, deleted bool) {
	if tombstone, ok := received.(cache.DeletedFinalStateUnknown); ok {
		received = tombstone.Obj
	}
	next, ok := received.(*item[T])
	if !ok {
		return
	}
	s.telling.Lock()
	defer s.telling.Unlock()
	previous, news := s.deliver(next, deleted)
	if news && deleted {
		s.changed(next.key, previous, nil)
	} else if news {
		s.changed(next.key, previous, next.value)
	}
}

// read takes the answer to a read, which may be news.
func (s *stream[T]) read(next *item[T]) {
	s.telling.Lock()
	defer s.telling.Unlock()
	if s.refill(next) {
		return
	}
	if previous, taken := s.write(next); taken {
		s.changed(next.key, previous, next.value)
	}
}

// reconcile drops what was deleted while no informer was watching. Our own
// recent writes are judged later, when their events have had time to arrive.
func (s *stream[T]) reconcile(ctx context.Context, informer cache.SharedIndexInformer) {
	listedAt := informer.LastSyncResourceVersion()
	drop := func(due func(*item[T]) bool) {
		s.telling.Lock()
		defer s.telling.Unlock()
		for _, gone := range s.sweep(func(candidate *item[T]) bool {
			_, listed, _ := informer.GetStore().Get(candidate)
			return !listed && due(candidate)
		}) {
			s.changed(gone.key, gone.value, nil)
		}
	}
	drop(func(candidate *item[T]) bool { return !candidate.written })
	s.setHealth(func(h *health) { *h = health{state: StateActive, synced: true} })
	if await(ctx, time.After(settleDelay)) {
		// An informer can report that it has synced a moment before it notes the version.
		listedAt = cmp.Or(listedAt, informer.LastSyncResourceVersion())
		s.advance(listedAt)
		drop(func(candidate *item[T]) bool { return candidate.written && !newer(candidate.version, listedAt) })
	}
}
