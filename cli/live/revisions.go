package live

import (
	"cmp"
	"context"
	"fmt"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
)

// At returns a Template as it is at one of its revisions.
func (c *Cluster) At(ctx context.Context, template *engine.Template, digest string) (at *engine.Template, err error) {
	if digest == template.Revision {
		return template, nil
	}
	ref := engine.RevisionRef(template, digest)
	stored, err := c.Get(ctx, ref)
	if stored != nil {
		at, err = template.At(digest, stored.Object)
	}
	if at == nil {
		return nil, fmt.Errorf("%s: %w", ref, cmp.Or(err, ErrNotFound))
	}
	return at, nil
}

// At is Cluster.At for a Template that is in the cluster.
func (c *Cache) At(template *engine.Template, digest string) (*engine.Template, error) {
	return c.templates.get(engine.RevisionRef(template, digest), func() (*engine.Template, error) { return c.Cluster.At(c.ctx, template, digest) })
}

// Followed returns an instance's Template at the revision that it is on, or at the newest if that cannot be read.
func (c *Cache) Followed(instance *api.TemplateInstance) (*engine.Template, error) {
	stored, err := c.Template(engine.TemplateKey(instance))
	if stored == nil {
		return nil, err
	}
	followed, _ := c.At(stored, stored.Followed(&instance.Status))
	return cmp.Or(followed, stored), nil
}
