// Package convert moves an instance to another kind, or prints the files that do. The controller does the moving:
// this package checks first, and then gives the word of both sides with the caller's own rights.
package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/diff"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
)

// Conversion is one instance on its way to a kind.
type Conversion struct {
	From, To object.Ref
	// Notes say what could not be checked.
	Notes []string

	cluster *live.Cluster
	options diff.Options
	// stored is the old object and giver its instance. Both are nil once it has gone.
	stored *unstructured.Unstructured
	giver  *api.TemplateInstance
	// successor is the new object to create, and heir the instance that has its name, if there is one.
	successor *unstructured.Unstructured
	heir      *api.TemplateInstance
	// rendersTheSame is set when the new object has other inputs, and a preview has shown that they change nothing.
	rendersTheSame bool
}

// Begin reads both sides. It changes nothing.
func Begin(ctx context.Context, cluster *live.Cluster, from object.Ref, kindName string, options diff.Options) (c *Conversion, err error) {
	kind, err := cluster.KindNamed(kindName)
	if errors.Is(err, live.ErrNoSuchKind) {
		return nil, fmt.Errorf("%w; give a Template a spec.api, and wait for its condition %s", err, api.ConditionKindServed)
	} else if err != nil {
		return nil, err
	}
	c = &Conversion{From: from, To: live.RefIn(kind, from.ID().Key()), cluster: cluster, options: options}
	switch {
	case live.IsTemplate(from):
		return nil, errors.New("only instances are converted, so name one of those")
	case kind.Group == api.Group:
		return nil, fmt.Errorf("--to must name a kind that a Template is served as, and not %s", kind.Kind)
	case c.To.ID() == from.ID():
		return nil, fmt.Errorf("it is a %s already", kind.Kind)
	}
	if c.heir, err = cluster.Instance(ctx, c.To.ID().Key()); err != nil {
		return nil, err
	}
	if c.stored, err = cluster.Get(ctx, from); err != nil {
		return nil, err
	}
	if c.stored != nil {
		c.giver, err = cluster.DecodeInstance(ctx, c.stored)
	} else if !c.heirWaits() && !c.heirTookOver() {
		err = fmt.Errorf("%w; if it has handed over, create %s with the annotation %s=%s", live.ErrNotFound, c.To, api.AnnotationConvertFrom, c.fromKind())
	}
	return c, err
}

func (c *Conversion) fromKind() string { return engine.KindName(c.From.ID().Key()) }
func (c *Conversion) toKind() string   { return engine.KindName(c.To.ID().Key()) }

func (c *Conversion) heirWaits() bool {
	if c.heir == nil {
		return false
	}
	from, waits := engine.ConvertsFrom(c.heir)
	return waits && from == c.From.ID().Key()
}

func (c *Conversion) heirTookOver() bool {
	return c.heir != nil && cmp.Or(c.heir.Status.Conversion, &api.Conversion{}).From == c.fromKind()
}

// hasConsented reports whether a version of the old object would hand over to the new one.
func (c *Conversion) hasConsented(old *unstructured.Unstructured) bool {
	return old.GetAnnotations()[api.AnnotationConvertTo] == c.toKind()
}
