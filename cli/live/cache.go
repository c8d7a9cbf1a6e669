package live

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// getsBeforeList is how many rendered objects of a kind are read one by one before the rest are listed.
const getsBeforeList = 30

// Cache remembers a cluster's answers, most errors included, since a fleet asks the same many times.
// It is safe for concurrent use, apart from Rendered.
type Cache struct {
	*Cluster
	ctx context.Context

	objects   memo[object.Ref, []*unstructured.Unstructured]
	instances memo[object.Key, *api.TemplateInstance]
	templates memo[object.Ref, *engine.Template]
	rendered  memo[object.Ref, *object.Live]
	// gets and lists are about the rendered objects of each kind.
	gets  map[object.Ref]int
	lists memo[object.Ref, map[object.Ref]*object.Live]
}

// memo calls read the first time that it is asked for a key.
type memo[K comparable, V any] struct{ answers sync.Map }

func (m *memo[K, V]) get(key K, read func() (V, error)) (V, error) {
	answer, _ := m.answers.LoadOrStore(key, sync.OnceValues(read))
	return answer.(func() (V, error))()
}

// NewCache returns a Cache that makes its requests in ctx.
func NewCache(ctx context.Context, cluster *Cluster) *Cache {
	return &Cache{Cluster: cluster, ctx: ctx, gets: map[object.Ref]int{}}
}

// Read gives copies of one object, or of a list when ref has no name.
func (c *Cache) Read(ref object.Ref) (copies []*unstructured.Unstructured, err error) {
	found, err := c.objects.get(ref, func() ([]*unstructured.Unstructured, error) {
		if ref.Name == "" {
			return c.List(c.ctx, ref, metav1.ListOptions{})
		}
		u, err := c.Get(c.ctx, ref)
		if u == nil {
			return nil, err
		}
		return []*unstructured.Unstructured{u}, err
	})
	for _, u := range found {
		copies = append(copies, u.DeepCopy())
	}
	return copies, err
}

// Instance returns nil for one that does not exist.
func (c *Cache) Instance(key object.Key) (*api.TemplateInstance, error) {
	instance, err := c.instances.get(key, func() (*api.TemplateInstance, error) { return c.Cluster.Instance(c.ctx, key) })
	if err != nil {
		// A parent tells whether its children's parameters are secret, so one failed read must not stand for all.
		c.instances.answers.Delete(key)
	}
	return instance, err
}

// Remember takes in an instance that came in a list.
func (c *Cache) Remember(instance *api.TemplateInstance) {
	_, _ = c.instances.get(object.KeyOf(instance), func() (*api.TemplateInstance, error) { return instance, nil })
}

// Template returns nil for one that does not exist.
func (c *Cache) Template(key object.Key) (*engine.Template, error) {
	return c.templates.get(Own(api.KindTemplate, key), func() (*engine.Template, error) { return c.Cluster.Template(c.ctx, key) })
}

// Rendered returns an object that carries our label, as the controller's caches hold it, or nil.
func (c *Cache) Rendered(ref object.Ref) (*object.Live, error) {
	return c.rendered.get(ref, func() (*object.Live, error) {
		kind := object.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind}
		if c.gets[kind]++; c.gets[kind] >= getsBeforeList {
			// A caller who may not list them all goes on one by one.
			if all, err := c.allRendered(kind); err == nil {
				return all[ref], nil
			}
		}
		u, err := c.Get(c.ctx, ref)
		if u == nil || u.GetLabels()[api.LabelInstanceUID] == "" {
			return nil, err
		}
		return object.NewRenderedLive(u), nil
	})
}

func (c *Cache) allRendered(kind object.Ref) (map[object.Ref]*object.Live, error) {
	return c.lists.get(kind, func() (map[object.Ref]*object.Live, error) {
		found, err := c.List(c.ctx, kind, metav1.ListOptions{LabelSelector: api.LabelInstanceUID})
		all := map[object.Ref]*object.Live{}
		for _, u := range found {
			if ref := object.RefTo(u); u.GetLabels()[api.LabelInstanceUID] != "" {
				all[ref] = object.NewRenderedLive(u)
			}
		}
		return all, err
	})
}
