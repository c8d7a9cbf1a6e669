package live

import (
	"cmp"
	"context"
	"sync"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// Memo remembers answers, errors included.
type Memo[K comparable, V any] map[K]func() (V, error)

// Get calls read the first time that it is asked for a key.
func (m Memo[K, V]) Get(key K, read func() (V, error)) (V, error) {
	if m[key] == nil {
		m[key] = sync.OnceValues(read)
	}
	return m[key]()
}

// Templates reads each Template, and each of its revisions, once.
type Templates struct {
	cluster *Cluster
	read    Memo[revisionKey, *engine.Template]
}

// revisionKey has no digest for the Template as it is stored.
type revisionKey struct {
	template object.Key
	digest   string
}

// NewTemplates returns Templates.
func NewTemplates(cluster *Cluster) *Templates {
	return &Templates{cluster: cluster, read: Memo[revisionKey, *engine.Template]{}}
}

// Stored returns nil for a Template that does not exist.
func (t *Templates) Stored(ctx context.Context, key object.Key) (*engine.Template, error) {
	return t.read.Get(revisionKey{template: key}, func() (*engine.Template, error) { return t.cluster.Template(ctx, key) })
}

// Followed returns an instance's Template at the revision that it is on, or at the newest if that cannot be read.
func (t *Templates) Followed(ctx context.Context, instance *api.TemplateInstance) (*engine.Template, error) {
	key := engine.TemplateKey(instance)
	stored, err := t.Stored(ctx, key)
	if stored == nil || stored.Followed(&instance.Status) == stored.Revision {
		return stored, err
	}
	digest := stored.Followed(&instance.Status)
	return t.read.Get(revisionKey{key, digest}, func() (followed *engine.Template, _ error) {
		if revision, _ := t.cluster.Get(ctx, engine.RevisionRef(stored, digest)); revision != nil {
			followed, _ = stored.At(digest, revision.Object)
		}
		return cmp.Or(followed, stored), nil
	})
}
