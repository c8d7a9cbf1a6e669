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
	err = c.eachResource(func(kind api.ServedKind, resource metav1.APIResource) {
		if kind.Group != api.Group && slices.Contains(resource.Categories, category) {
			found = append(found, discovered{ServedKind: kind, names: append([]string{kind.Plural, strings.ToLower(kind.Kind)}, resource.ShortNames...)})
		}
	})
	slices.SortFunc(found, func(a, b discovered) int { return strings.Compare(a.DefinitionName(), b.DefinitionName()) })
	return found, err
}

// eachResource passes over subresources, and a group whose server does not answer.
func (c *Cluster) eachResource(visit func(api.ServedKind, metav1.APIResource)) error {
	_, lists, err := c.Discovery.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return err
	}
	for _, list := range lists {
		// The server has made it.
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				visit(api.ServedKind{Group: version.Group, Version: version.Version, Kind: resource.Kind, Plural: resource.Name}, resource)
			}
		}
	}
	return nil
}

// InstanceKinds returns the kinds that Templates are served as, in a map that the caller may change.
func (c *Cluster) InstanceKinds() (object.InstanceKinds, error) {
	served, err := c.served()
	all := object.InstanceKinds{}
	for _, kind := range served {
		all[KeyIn(kind.ServedKind).Kind] = true
	}
	return all, err
}

// KeyIn returns a key that has only the kind.
func KeyIn(served api.ServedKind) object.Key {
	return object.ID{Group: served.Group, Kind: served.Kind}.Key()
}

// ServedAs returns the kind in a key. The error is object.ErrUnknownKind if no Template is served as that.
func (c *Cluster) ServedAs(key object.Key) (api.ServedKind, error) {
	served, err := c.served()
	if err != nil {
		return api.ServedKind{}, err
	}
	for _, kind := range served {
		if KeyIn(kind.ServedKind).Kind == key.Kind {
			return kind.ServedKind, nil
		}
	}
	return api.ServedKind{}, fmt.Errorf("%w: %s", object.ErrUnknownKind, key.Kind)
}

// Kind returns what reads the instance with this key, which is nil for a TemplateInstance.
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
	crd, err := c.Schema(ctx, served)
	if err != nil {
		return nil, err
	}
	return kinds.Read(crd), nil
}

// Schema returns the CRD of a served kind, or what the server publishes of that to a caller who may not read it.
// The result is shared, and kinds.Read accepts it.
func (c *Cluster) Schema(ctx context.Context, served api.ServedKind) (*apiextensionsv1.CustomResourceDefinition, error) {
	return c.schemas.get(served, func() (*apiextensionsv1.CustomResourceDefinition, error) {
		switch crd, err := c.Definition(ctx, served); {
		case apierrors.IsForbidden(err):
			return c.published(served), nil
		case err != nil, crd != nil && kinds.Read(crd) != nil:
			return crd, err
		}
		return nil, fmt.Errorf("%w: no Template is served as %s", object.ErrUnknownKind, served.DefinitionName())
	})
}

// Definition returns the CRD with a kind's name, whoever has written it, or nil.
func (c *Cluster) Definition(ctx context.Context, served api.ServedKind) (*apiextensionsv1.CustomResourceDefinition, error) {
	return Decode[apiextensionsv1.CustomResourceDefinition](c.Get(ctx, object.DefinitionOf(object.Resource{GroupVersionResource: served.Resource()})))
}

// DefinitionsBeside returns a CRD for each resource in a kind's group. It is made up from discovery,
// except for one with the kind's own name that tells whose it is.
func (c *Cluster) DefinitionsBeside(ctx context.Context, wanted api.ServedKind) (found []*apiextensionsv1.CustomResourceDefinition, err error) {
	namesake, err := c.Definition(ctx, wanted)
	if _, unserved := c.ServedAs(KeyIn(wanted)); apierrors.IsForbidden(err) && unserved == nil {
		namesake, err = c.Schema(ctx, wanted)
	}
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	if namesake != nil {
		found = append(found, namesake)
	}
	err = c.eachResource(func(kind api.ServedKind, resource metav1.APIResource) {
		if kind.Group == wanted.Group && (namesake == nil || kind.DefinitionName() != namesake.Name) {
			crd := definitionNamed(kind)
			crd.Spec.Names.Singular, crd.Spec.Names.ShortNames = resource.SingularName, resource.ShortNames
			found = append(found, crd)
		}
	})
	return found, err
}

func definitionNamed(kind api.ServedKind) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: kind.DefinitionName()},
		Spec:       apiextensionsv1.CustomResourceDefinitionSpec{Group: kind.Group, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: kind.Plural}},
	}
}

// published reads a kind from the server's OpenAPI document, as kubectl explain does. For the moment
// in which that lacks a new kind, any object passes, a source is read as a literal, and the Template is empty.
func (c *Cluster) published(served api.ServedKind) *apiextensionsv1.CustomResourceDefinition {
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
	if json.Unmarshal(document.Components.Schemas[strings.Join(append(name, served.Version, served.Kind), ".")], root) != nil {
		root = &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	}
	// The server has added it, as a reference.
	delete(root.Properties, "metadata")
	crd := definitionNamed(served)
	crd.Labels, crd.Annotations = map[string]string{api.LabelServedKind: "true"}, map[string]string{api.AnnotationTemplate: object.ParseKey(root.Title).String()}
	crd.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{
		{Name: served.Version, Served: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: root}},
	}
	return crd
}
