package ownapi

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/informers"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

// InstanceCache has the instances of one kind.
type InstanceCache = informers.Cache[api.TemplateInstance]

// Instances has the instances of every kind, each decoded into the same type. Its values are shared, and must not be changed.
type Instances struct {
	// Plain has the TemplateInstances. Its owner runs it.
	Plain *InstanceCache

	client  dynamic.Interface
	changed func(key object.Key, previous, current *api.TemplateInstance)

	// mu guards served. No other lock is taken under it.
	mu     sync.RWMutex
	served map[string]*ServedInstances
}

// ServedInstances is the cache of a served kind.
type ServedInstances struct {
	*InstanceCache
	kind atomic.Pointer[kinds.Kind]
	stop func()
}

// NewInstances returns Instances that call changed as a Cache does.
func NewInstances(client dynamic.Interface, changed func(key object.Key, previous, current *api.TemplateInstance)) *Instances {
	decode := func(u *unstructured.Unstructured) *api.TemplateInstance { return decodeInstance(nil, u) }
	return &Instances{
		Plain: informers.NewCache(client, Resource(api.ResourceInstances), decode, changed), client: client, changed: changed, served: map[string]*ServedInstances{},
	}
}

// Watch begins to watch a kind, until Unwatch or the end of ctx. It calls errChanged when its cache starts or stops failing.
func (i *Instances) Watch(ctx context.Context, kind *kinds.Kind, errChanged func()) {
	// After a gap in the watch of CRDs, a kind's new CRD is told of before the end of its old one.
	if old := i.servedAs(kind.QualifiedName()); old != nil {
		i.Unwatch(old.kind.Load().ServedKind)
	}
	s := &ServedInstances{}
	s.kind.Store(kind)
	decode := func(u *unstructured.Unstructured) *api.TemplateInstance { return decodeInstance(s.kind.Load(), u) }
	s.InstanceCache = informers.NewCache(i.client, kind.Resource(), decode, i.changed)
	s.Kind, s.ErrChanged = kind.QualifiedName(), errChanged
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	s.stop = func() {
		cancel()
		running.Wait()
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.served[s.Kind] = s
	running.Go(func() { s.Run(ctx) })
}

// Unwatch ends the watch of a kind, and tells of each object that was left as of one that is gone.
func (i *Instances) Unwatch(kind api.ServedKind) {
	s := i.Of(kind)
	if s == nil {
		return
	}
	s.stop()
	i.mu.Lock()
	delete(i.served, s.Kind)
	i.mu.Unlock()
	for _, instance := range s.All() {
		i.changed(object.KeyOf(instance), instance, nil)
	}
}

// Of returns the cache of a kind, or nil while that very resource is not watched.
func (i *Instances) Of(kind api.ServedKind) *ServedInstances {
	if s := i.servedAs(kind.QualifiedName()); s != nil && s.kind.Load().ServedKind == kind {
		return s
	}
	return nil
}

func (i *Instances) servedAs(keyKind string) *ServedInstances {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return i.served[keyKind]
}

// Redefine follows a change of the kind's CRD. For some seconds, a watch from before it would lack the fields that are new,
// and so would one that reaches the server before that has taken in the change.
func (s *ServedInstances) Redefine(kind *kinds.Kind, listAfter time.Duration) {
	s.kind.Store(kind)
	s.Relist(listAfter)
}

// All returns every object of the kind.
func (s *ServedInstances) All() (all []*api.TemplateInstance) {
	s.Each(func(_ object.Key, instance *api.TemplateInstance) { all = append(all, instance) })
	return all
}

// RulesOut reports whether a kind is served, all its objects are known, and none of them has some labels.
func (i *Instances) RulesOut(kind schema.GroupKind, selector labels.Selector) bool {
	s := i.servedAs(kind.String())
	return s != nil && s.Err() == nil && !slices.ContainsFunc(s.All(), func(instance *api.TemplateInstance) bool {
		return selector.Matches(labels.Set(instance.Labels))
	})
}

// Kind returns nil for a TemplateInstance, and for a kind that is not watched.
func (i *Instances) Kind(key object.Key) *kinds.Kind {
	if s := i.servedAs(key.Kind); s != nil {
		return s.kind.Load()
	}
	return nil
}

func (i *Instances) cacheOf(key object.Key) *InstanceCache {
	if key.Kind == "" {
		return i.Plain
	}
	if s := i.servedAs(key.Kind); s != nil {
		return s.InstanceCache
	}
	return nil
}

// Get returns the newest known version of an instance, or nil.
func (i *Instances) Get(key object.Key) *api.TemplateInstance {
	if cache := i.cacheOf(key); cache != nil {
		return cache.Get(key)
	}
	return nil
}

// Wrote is that of a Cache.
func (i *Instances) Wrote(answer *unstructured.Unstructured) {
	if cache := i.cacheOf(object.KeyOf(answer)); cache != nil {
		cache.Wrote(answer)
	}
}

// WroteInstance takes an instance as a write has stored it, with its new version.
func (i *Instances) WroteInstance(stored *api.TemplateInstance) {
	key := object.KeyOf(stored)
	if cache := i.cacheOf(key); cache != nil {
		cache.WroteValue(key, stored.ResourceVersion, stored)
	}
}

// Read is that of a Cache.
func (i *Instances) Read(answer *unstructured.Unstructured) {
	if cache := i.cacheOf(object.KeyOf(answer)); cache != nil {
		cache.Read(answer)
	}
}

// Caches returns the cache of each kind.
func (i *Instances) Caches() []*InstanceCache {
	i.mu.RLock()
	served := slices.Collect(maps.Values(i.served))
	i.mu.RUnlock()
	caches := []*InstanceCache{i.Plain}
	for _, s := range served {
		caches = append(caches, s.InstanceCache)
	}
	return caches
}

// ClientOf returns the client of an instance's kind and namespace.
func ClientOf(client dynamic.Interface, instance *api.TemplateInstance) dynamic.ResourceInterface {
	return client.Resource(instance.Resource()).Namespace(instance.Namespace)
}

// UpdateInstanceStatus writes a status in the form of the instance's kind.
func UpdateInstanceStatus(ctx context.Context, client dynamic.ResourceInterface, instance *api.TemplateInstance, status *api.InstanceStatus) (*unstructured.Unstructured, error) {
	if instance.IsOfServedKind() {
		return UpdateStatus(ctx, client, instance.TypeMeta, instance.ObjectMeta, kinds.EncodeStatus(status))
	}
	return UpdateStatus(ctx, client, instance.TypeMeta, instance.ObjectMeta, status)
}
