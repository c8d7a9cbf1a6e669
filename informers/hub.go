package informers

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/internal/rbac"
	"github.com/templet-io/templet/internal/roundtrip"
)

// Clients are the Hub's ways to the API server.
type Clients struct {
	// Dynamic acts as the controller, and should honour roundtrip.MetadataOnly.
	Dynamic dynamic.Interface
	// Impersonating returns a client like Dynamic that acts as a user. It is called for each read, so it must be cheap.
	Impersonating func(user string) dynamic.Interface
	Discovery     discovery.DiscoveryInterface
}

// Hub starts a watch for its first reader and stops it with its last, and
// indexes who has read which object.
type Hub struct {
	ctx     context.Context
	clients Clients
	kinds   kinds
	wanted  func(object.Ref, *object.Live) bool

	editRole atomic.Pointer[decodedRole]

	// mu guards watches, each watch's dependants and each Subscription's
	// interests, so that a watch cannot stop while someone starts to use it.
	mu      sync.Mutex
	watches map[watchKey]*sharedWatch
}

// watchKey says what a watch covers. One with a group and no kind stands for
// changes to that group's definitions.
type watchKey struct {
	kind            schema.GroupVersionKind
	namespace, name string
	// rendered limits it to objects with our label.
	rendered bool
	// metadataOnly tells of versions. A reader fetches the content, which stays for as long as it reads that version.
	metadataOnly bool
	// user is impersonated, unless empty.
	user string
}

type sharedWatch struct {
	key    watchKey
	stream *stream[object.Live]
	stop   context.CancelFunc
	// dependants has the readers of each object. Those of a whole namespace are
	// under a key without a name, and those of everything under the zero key.
	dependants map[types.NamespacedName][]*Subscription
}

// Change is what a Subscription is told. Both sides are nil when a watch
// synced, failed or recovered, after which any answer may be different.
type Change struct {
	Previous, Next *object.Live
}

// NewHub returns a Hub whose watches end with ctx. It drops the content of a large
// rendered object unless wanted says that it will be read.
func NewHub(ctx context.Context, clients Clients, wanted func(object.Ref, *object.Live) bool) *Hub {
	h := &Hub{ctx: ctx, clients: clients, wanted: wanted, watches: map[watchKey]*sharedWatch{}}
	h.kinds.discovery, h.kinds.versions = clients.Discovery, map[schema.GroupVersion]*servedVersion{}
	h.followDefinitions(ctx)
	return h
}

// Client returns a client for reads that acts as a user, or as the controller if user is empty.
func (h *Hub) Client(user string) dynamic.Interface {
	if user == "" {
		return h.clients.Dynamic
	}
	return h.clients.Impersonating(user)
}

// AccountUser returns the user that a ServiceAccount is known as.
func AccountUser(account object.Ref) string {
	return "system:serviceaccount:" + account.Namespace + ":" + account.Name
}

// States counts the watches by state.
func (h *Hub) States() map[State]int {
	h.mu.Lock()
	defer h.mu.Unlock()
	counts := map[State]int{}
	for _, shared := range h.watches {
		if shared.stream != nil {
			counts[shared.stream.status().state]++
		}
	}
	return counts
}

// inOutage goes by the watch of Namespaces, which the controller never stops.
func (h *Hub) inOutage() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	shared := h.watches[namespaceWatch()]
	return shared != nil && shared.stream.status().state == StateBroken
}

// acquire needs h.mu.
func (h *Hub) acquire(key watchKey) *sharedWatch {
	shared := h.watches[key]
	if shared != nil {
		return shared
	}
	shared = &sharedWatch{key: key, dependants: map[types.NamespacedName][]*Subscription{}}
	h.watches[key] = shared
	ctx := h.ctx
	if key.metadataOnly {
		ctx = roundtrip.MetadataOnly(ctx)
	}
	ctx, shared.stop = context.WithCancel(ctx)
	if key.kind.Kind != "" {
		shared.stream = h.newStream(shared)
		go shared.stream.run(ctx)
	}
	return shared
}

// release needs h.mu.
func (h *Hub) release(subscription *Subscription, i interest) {
	rest := slices.DeleteFunc(i.watch.dependants[i.object], func(other *Subscription) bool { return other == subscription })
	if i.watch.dependants[i.object] = rest; len(rest) == 0 {
		delete(i.watch.dependants, i.object)
		if i.watch.key.metadataOnly {
			i.watch.stream.shrink(i.object, (*object.Live).WithoutContent)
		}
	}
	if len(i.watch.dependants) == 0 {
		i.watch.stop()
		delete(h.watches, i.watch.key)
	}
}

func (h *Hub) newStream(shared *sharedWatch) *stream[object.Live] {
	key := shared.key
	s := &stream[object.Live]{client: h.Client(key.user), namespace: key.namespace}
	s.init()
	s.log = klog.Background().WithValues("apiVersion", key.kind.GroupVersion().String(), "kind", key.kind.Kind, "namespace", key.namespace, "name", key.name)
	s.convert = object.NewLive
	if key.rendered {
		s.convert, s.selectors.LabelSelector, s.verbs = h.newRendered, api.LabelInstanceUID, rbac.RenderVerbs
	} else if key.metadataOnly {
		s.convert = versionOnly
	}
	if key.name != "" {
		s.selectors.FieldSelector = fields.OneTermEqualSelector("metadata.name", key.name).String()
	}
	s.resource = func() (schema.GroupVersionResource, error) {
		resource, err := h.kinds.resource(key.kind)
		return resource.GroupVersionResource, err
	}
	s.vanished = func() { h.kinds.forget(key.kind.Group) }
	s.changed = func(changed types.NamespacedName, previous, next *object.Live) {
		h.objectChanged(shared, changed, Change{previous, next})
	}
	s.answersChanged = func() { h.answersChanged(shared) }
	s.needed = func() bool { return h.needed(shared) }
	return s
}

func (h *Hub) objectChanged(shared *sharedWatch, key types.NamespacedName, change Change) {
	// Everyone is told when the first list is complete.
	if !shared.stream.status().synced {
		return
	}
	if shared.key == sourceWatch(rbac.EditRole()) {
		h.editRoleChanged(shared, change)
	}
	h.mu.Lock()
	told := slices.Concat(shared.dependants[key], shared.dependants[types.NamespacedName{}])
	if key.Namespace != "" {
		told = append(told, shared.dependants[types.NamespacedName{Namespace: key.Namespace}]...)
	}
	h.mu.Unlock()
	for _, subscription := range told {
		subscription.notify(change)
	}
}

func (h *Hub) answersChanged(shared *sharedWatch) {
	h.mu.Lock()
	told := sets.New[*Subscription]()
	for _, subscriptions := range shared.dependants {
		told.Insert(subscriptions...)
	}
	h.mu.Unlock()
	for subscription := range told {
		subscription.notify(Change{})
	}
}

// needed is false for a forbidden cluster-wide watch whose readers are all
// served by watches of their own namespaces. Retrying it would be the only
// request of a settled cluster.
func (h *Hub) needed(shared *sharedWatch) bool {
	if shared.key.namespace != "" || !apierrors.IsForbidden(shared.stream.status().err) {
		return true
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for target := range shared.dependants {
		narrowKey := shared.key
		narrowKey.namespace = target.Namespace
		if narrow := h.watches[narrowKey]; narrow == nil || narrow.stream.status().state != StateActive {
			return true
		}
	}
	return false
}
