package live

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

// InstanceRef names the instance with a key. The error is that of ServedAs.
func (c *Cluster) InstanceRef(key object.Key) (object.Ref, error) {
	if key.Kind == "" {
		return Own(api.KindInstance, key), nil
	}
	served, err := c.ServedAs(key)
	return RefIn(served, key), err
}

// Instance reads one of any kind. It returns nil for one that does not exist, or whose kind does not.
func (c *Cluster) Instance(ctx context.Context, key object.Key) (*api.TemplateInstance, error) {
	ref, err := c.InstanceRef(key)
	if errors.Is(err, object.ErrUnknownKind) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	u, err := c.Get(ctx, ref)
	if u == nil {
		return nil, err
	}
	return c.DecodeInstance(ctx, u)
}

// DecodeInstance takes one of any kind, as the server has given it.
func (c *Cluster) DecodeInstance(ctx context.Context, u *unstructured.Unstructured) (*api.TemplateInstance, error) {
	kind, err := c.Kind(ctx, object.KeyOf(u))
	if err != nil {
		return nil, err
	}
	return decodeAs(kind, u)
}

func decodeAs(kind *kinds.Kind, u *unstructured.Unstructured) (*api.TemplateInstance, error) {
	instance, err := kind.Decode(u)
	if err != nil {
		return nil, err
	}
	// The published schema of a new kind may be missing.
	if resolved := instance.Status.ResolvedTemplateRef; resolved != nil && instance.Spec.TemplateRef.Name == "" {
		instance.Spec.TemplateRef = api.TemplateReference{Namespace: resolved.Namespace, Name: resolved.Name}
	}
	return instance, nil
}

// StoredObjects returns the objects of a served kind as they are stored, in all namespaces for "".
func (c *Cluster) StoredObjects(ctx context.Context, served api.ServedKind, namespace string) ([]*unstructured.Unstructured, error) {
	// The kind may be newer than what discovery has said, or gone.
	found, err := listPages(ctx, c.Client.Resource(served.Resource()).Namespace(namespace), metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return found, err
}

func (c *Cluster) objectsOf(ctx context.Context, served api.ServedKind, namespace string) ([]*api.TemplateInstance, error) {
	found, err := c.StoredObjects(ctx, served, namespace)
	if len(found) == 0 {
		return nil, err
	}
	kind, err := c.kindOf(ctx, served)
	if err != nil {
		return nil, err
	}
	instances := make([]*api.TemplateInstance, len(found))
	for i, u := range found {
		if instances[i], err = decodeAs(kind, u); err != nil {
			return nil, err
		}
	}
	return instances, nil
}

// Instances returns those of every kind, in all namespaces for "". With a refusal, it returns the kinds that the caller may list.
func (c *Cluster) Instances(ctx context.Context, namespace string) ([]*api.TemplateInstance, error) {
	served, err := c.served()
	if err != nil {
		return nil, err
	}
	instances, refusal := ListOwn[api.TemplateInstance](ctx, c, api.KindInstance, namespace, metav1.ListOptions{})
	if refusal != nil && !apierrors.IsForbidden(refusal) {
		return nil, refusal
	}
	for _, kind := range served {
		switch found, err := c.objectsOf(ctx, kind.ServedKind, namespace); {
		case err == nil:
			instances = append(instances, found...)
		case apierrors.IsForbidden(err):
			refusal = cmp.Or(refusal, err)
		case !errors.Is(err, object.ErrUnknownKind):
			return nil, err
		}
	}
	return instances, refusal
}

// InstancesOf returns the instances that name a Template, and the objects of the kind in its status. Of those that the caller may not
// list in all namespaces, it returns the ones in the Template's own, and says so. It fails with a refusal if it may list none.
func (c *Cluster) InstancesOf(ctx context.Context, template *api.Template) (instances []*api.TemplateInstance, partial bool, err error) {
	type lister func(namespace string) ([]*api.TemplateInstance, error)
	listers := []lister{func(namespace string) ([]*api.TemplateInstance, error) {
		options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.templateRef.name", template.Name).String()}
		found, err := ListOwn[api.TemplateInstance](ctx, c, api.KindInstance, namespace, options)
		ofNamesake := func(instance *api.TemplateInstance) bool {
			return engine.TemplateKey(instance) != object.KeyOf(template)
		}
		return slices.DeleteFunc(found, ofNamesake), err
	}}
	if served := template.Status.ServedKind; served != nil {
		listers = append(listers, func(namespace string) ([]*api.TemplateInstance, error) {
			found, err := c.objectsOf(ctx, *served, namespace)
			for _, instance := range found {
				instance.Spec.TemplateRef = api.TemplateReference{Namespace: template.Namespace, Name: template.Name}
			}
			return found, err
		})
	}
	var refusals []error
	for _, list := range listers {
		found, err := list("")
		if apierrors.IsForbidden(err) {
			partial = true
			found, err = list(template.Namespace)
		}
		if apierrors.IsForbidden(err) {
			refusals = append(refusals, err)
		} else if err != nil {
			return nil, partial, err
		}
		instances = append(instances, found...)
	}
	if len(refusals) == len(listers) {
		return nil, partial, refusals[0]
	}
	return instances, partial, nil
}
