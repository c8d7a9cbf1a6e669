package live

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/kinds"
)

// category is that of every kind that templet serves. Discovery shows it, also to a caller who may not read CRDs.
const category = "templet"

// discovered is a kind that a Template is served as, with each name that kubectl knows it by.
type discovered struct {
	api.ServedKind
	names []string
}

func (c *Cluster) discover() (found []discovered, err error) {
	_, lists, err := c.Discovery.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	for _, list := range lists {
		// The server has made it.
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			if version.Group != api.Group && slices.Contains(resource.Categories, category) {
				found = append(found, discovered{
					ServedKind: api.ServedKind{Group: version.Group, Version: version.Version, Kind: resource.Kind, Plural: resource.Name},
					names:      append([]string{resource.Name, strings.ToLower(resource.Kind)}, resource.ShortNames...),
				})
			}
		}
	}
	slices.SortFunc(found, func(a, b discovered) int { return strings.Compare(a.DefinitionName(), b.DefinitionName()) })
	return found, nil
}

// InstanceKinds returns the kinds that Templates are served as, in a map that the caller may change.
func (c *Cluster) InstanceKinds() (object.InstanceKinds, error) {
	served, err := c.served()
	all := object.InstanceKinds{}
	for _, kind := range served {
		all[kind.GVK().GroupKind().String()] = true
	}
	return all, err
}

// ServedAs returns the kind in a key. The error is object.ErrUnknownKind if no Template is served as that.
func (c *Cluster) ServedAs(key object.Key) (api.ServedKind, error) {
	served, err := c.served()
	if err != nil {
		return api.ServedKind{}, err
	}
	for _, kind := range served {
		if kind.GVK().GroupKind().String() == key.Kind {
			return kind.ServedKind, nil
		}
	}
	return api.ServedKind{}, fmt.Errorf("%w: %s", object.ErrUnknownKind, key.Kind)
}

// Kind returns what reads the instance with this key, which is nil for a TemplateInstance.
// For a caller who may not read its CRD, the Kind's Template is empty.
func (c *Cluster) Kind(ctx context.Context, key object.Key) (*kinds.Kind, error) {
	if key.Kind == "" {
		return nil, nil
	}
	served, err := c.ServedAs(key)
	if err != nil {
		return nil, err
	}
	return c.kindOf(ctx, served)
}

func (c *Cluster) kindOf(ctx context.Context, served api.ServedKind) (*kinds.Kind, error) {
	return c.kinds.get(served, func() (*kinds.Kind, error) {
		crd, err := c.Definition(ctx, served)
		if apierrors.IsForbidden(err) {
			return c.published(served), nil
		} else if err != nil {
			return nil, err
		}
		if crd != nil && kinds.Read(crd) != nil {
			return kinds.Read(crd), nil
		}
		return nil, fmt.Errorf("%w: no Template is served as %s", object.ErrUnknownKind, served.DefinitionName())
	})
}

// Definition returns the CRD with a kind's name, whoever has written it, or nil.
func (c *Cluster) Definition(ctx context.Context, served api.ServedKind) (*apiextensionsv1.CustomResourceDefinition, error) {
	return Decode[apiextensionsv1.CustomResourceDefinition](c.Get(ctx, object.DefinitionOf(object.Resource{GroupVersionResource: served.Resource()})))
}

// published reads a kind from the server's OpenAPI document, as kubectl explain does. Until that has the kind, a source is read as a literal.
func (c *Cluster) published(served api.ServedKind) *kinds.Kind {
	var document struct {
		Components struct{ Schemas map[string]json.RawMessage }
	}
	paths, _ := c.Discovery.OpenAPIV3().Paths()
	if path := paths["apis/"+served.GVK().GroupVersion().String()]; path != nil {
		data, _ := path.Schema(runtime.ContentTypeJSON)
		_ = json.Unmarshal(data, &document)
	}
	// The schema of a Database in platform.example.com/v1 is called com.example.platform.v1.Database.
	name := strings.Split(served.Group, ".")
	slices.Reverse(name)
	root := &apiextensionsv1.JSONSchemaProps{}
	_ = json.Unmarshal(document.Components.Schemas[strings.Join(append(name, served.Version, served.Kind), ".")], root)
	kind := kinds.Read(&apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{api.AnnotationTemplate: object.Key{}.String()}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{Versions: []apiextensionsv1.CustomResourceDefinitionVersion{
			{Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: root}},
		}},
	})
	kind.ServedKind = served
	return kind
}
